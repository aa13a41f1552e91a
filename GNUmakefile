# README.md says what each target is for.

BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 \
	$(if $(WERROR),-Werror)
PROJECT_CFLAGS := -std=c11 -D_GNU_SOURCE -I. -Ifixtures/site -pthread -fPIE $(WARNINGS)
OLD_GLIBC := -include framework/old_glibc.h
# Gives the flag $1 if a program links with it and finds the function $2 of the header $3.
if_links = $(shell echo 'int main(void) { return 0; }' | $(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) \
	-fPIE -pie -include $3 -x c - -o /dev/null -u $2 $1 2>/dev/null && echo $1)
# Static where that links, so that a node needs no library but glibc. Packages pass ZLIB=-lz and
# JANSSON=-ljansson. JANSSON is empty where that library is not installed.
ZLIB ?= $(or $(call if_links,-l:libz.a,inflate,zlib.h),-lz)
JANSSON ?= $(or $(call if_links,-l:libjansson.a,json_loadb,jansson.h), \
	$(call if_links,-ljansson,json_loadb,jansson.h))
JANSSON := $(JANSSON)
# Position-independent, so that the CUDA allocators have relocations to hook.
# Bound at the start, so that each forked worker need not look the same symbols up again.
# The dynamic list offers the functions of gdrcheck.h, and no others, to the files of --suites.
PROJECT_LIBS = -Wl,-z,now,--dynamic-list=fixtures/site/exported.list -pie -pthread -ldl $(ZLIB) $(JANSSON)
REPORTS := $(BUILD)/reports

ABI_CHECKS := $(sort $(shell find fixtures -name '*abi_check.c'))
sources_in = $(filter-out $(ABI_CHECKS),$(sort $(shell find $1 -name '*.c' -not -path '*/tests/*')))
objects_of = $(patsubst %.c,$(BUILD)/objects/%.o,$1)

FRAMEWORK := $(call objects_of,$(call sources_in,framework))
FIXTURES := $(call objects_of,$(filter-out fixtures/site/%,$(call sources_in,fixtures)))
SUITES := $(call objects_of,$(call sources_in,suites fixtures/site))
# Without Jansson these folders are left out, and without_jansson/ has their commands say so.
NEED_JANSSON := merge cluster fabric
command_line_without = $(call objects_of,$(filter-out \
	$(foreach folder,$1,tools/gdrcheck/$(folder)/%),$(call sources_in,tools/gdrcheck)))
COMMAND_LINE := $(call command_line_without,$(if $(JANSSON),without_jansson,$(NEED_JANSSON)))

.PHONY: all check check-sim clean
.DELETE_ON_ERROR:

all: $(BUILD)/gdrcheck

# Objects, not an archive: nothing refers to a case but its own constructor.
$(BUILD)/gdrcheck: $(COMMAND_LINE) $(SUITES) $(FIXTURES) $(FRAMEWORK) | $(BUILD)/abi-checked
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(PROJECT_LIBS) $(LDLIBS)

$(BUILD)/objects/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(OLD_GLIBC) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)

PAGE := tools/gdrcheck/merge/page
$(call objects_of,$(PAGE)/assets.c): $(PAGE)/page.css $(PAGE)/page.js

# A vendor header counts if this compiler accepts it alone.
ROCM_INCLUDE ?= $(or $(ROCM_PATH),/opt/rocm)/include
CUDA_INCLUDE ?= $(or $(CUDA_HOME),/usr/local/cuda)/include
NEUWARE_INCLUDE ?= $(or $(NEUWARE_HOME),/usr/local/neuware)/include
VENDOR_CFLAGS = -D__HIP_PLATFORM_AMD__ -isystem '$(ROCM_INCLUDE)' -isystem '$(CUDA_INCLUDE)'
if_header = $(shell $(CC) $(PROJECT_CFLAGS) $(VENDOR_CFLAGS) -w -fsyntax-only -include $1 \
	-x c /dev/null 2>/dev/null && echo $2)
ABI_CFLAGS = $(VENDOR_CFLAGS) $(call if_header,hip/hip_runtime_api.h,-DHAVE_HIP_HEADERS) \
	$(call if_header,hsa/hsa_ext_amd.h,-DHAVE_HSA_HEADERS) \
	$(call if_header,cuda.h,-DHAVE_CUDA_HEADERS) $(call if_header,ucm/api/ucm.h,-DHAVE_UCX_HEADERS) \
	$(call if_header,rdma/fi_tagged.h,-DHAVE_LIBFABRIC_HEADERS) \
	$(call if_header,rccl/rccl.h,-DHAVE_RCCL_HEADERS)

# The file keeps the flag of the last build, since valgrind may have been installed after that.
VALGRIND_FLAG := $(call if_links,-DHAVE_VALGRIND_HEADERS,main,valgrind/memcheck.h)
$(call objects_of,framework/memcheck.c): PROJECT_CFLAGS += $(VALGRIND_FLAG)
$(call objects_of,framework/memcheck.c): $(BUILD)/valgrind-flag
$(BUILD)/valgrind-flag:
	@mkdir -p $(@D) && echo '$(VALGRIND_FLAG)' >$@
ifneq ($(VALGRIND_FLAG),$(shell cat $(BUILD)/valgrind-flag 2>/dev/null))
.PHONY: $(BUILD)/valgrind-flag
endif

MLU_EXPORT := fixtures/memory/mlu/export.c
cn_dmabuf_flags = -DHAVE_CN_DMABUF -isystem '$1'
$(call objects_of,$(MLU_EXPORT)): PROJECT_CFLAGS += $(shell $(CC) -std=c11 -D_GNU_SOURCE -I. -w \
	$(call cn_dmabuf_flags,$(NEUWARE_INCLUDE)) -fsyntax-only $(MLU_EXPORT) 2>/dev/null && \
	echo "$(call cn_dmabuf_flags,$(NEUWARE_INCLUDE))")

$(BUILD)/abi-checked: $(ABI_CHECKS) $(ABI_CHECKS:_check.c=.h) fixtures/abi.h
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(ABI_CFLAGS) -w -fsyntax-only $(ABI_CHECKS)
	@touch $@

# The last run's reports go first, so that CI cannot take them for this one's.
check: $(BUILD)/gdrcheck
	@mkdir -p $(REPORTS) && rm -f $(REPORTS)/gdrcheck.*
	@$(BUILD)/gdrcheck --tap $(REPORTS)/gdrcheck.tap --junit $(REPORTS)/gdrcheck.xml \
		--json $(REPORTS)/gdrcheck.json $(ARGS)

check-sim: $(BUILD)/gdrcheck $(BUILD)/gdrcheck-sim
	@REPORTS='$(REPORTS)' ci/check-sim $(BUILD) $(ARGS)

clean:
	rm -rf $(BUILD)

ifndef WITHOUT_SIM
-include tools/sim/sim.mk
endif
-include ci/packaging/extra-suites.mk ci/packaging/install.mk
-include ci/tests.mk
