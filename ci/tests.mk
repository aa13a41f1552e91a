# The project's own tests. ci/tests holds the lanes, and pytest runs them.

# Debian installs pytest and junitparser for its own Python.
PYTHON ?= /usr/bin/python3
# Side by side, where pytest-xdist is installed. One more than the cores, since some tests wait.
TEST_JOBS ?= $(shell echo $$(($$(nproc) + 1)))
SIDE_BY_SIDE = $(shell $(PYTHON) -c 'import xdist' 2>/dev/null && \
	echo --numprocesses $(TEST_JOBS) --dist loadgroup)
PYTEST = BUILD='$(BUILD)' $(PYTHON) -B -m pytest $(SIDE_BY_SIDE) $(PYTEST_ARGS)

unit_tests_in = $(call objects_of,$(sort $(shell find $1 -path '*/tests/*.c' -not -path '*/site/*')))
UNIT_MAIN := $(call objects_of,framework/tests/unit.c)
CHECK_LIBS = $(shell pkg-config --libs check)

$(BUILD)/tests/unit-framework: $(call unit_tests_in,framework) $(FRAMEWORK)
$(BUILD)/tests/unit-fixtures: $(call unit_tests_in,fixtures) $(UNIT_MAIN) $(FIXTURES) $(FRAMEWORK) \
	$(call objects_of,suites/defects.c)
$(BUILD)/tests/unit-framework $(BUILD)/tests/unit-fixtures:
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(CHECK_LIBS) $(PROJECT_LIBS)

# gdrcheck with the cases of ci/tests/programs/NAME.c beside its own.
$(BUILD)/tests/gdrcheck-%: $(BUILD)/objects/ci/tests/programs/%.o $(COMMAND_LINE) $(SUITES) \
		$(FIXTURES) $(FRAMEWORK)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROJECT_LIBS)

$(BUILD)/tests/gdrcheck-perf_company: private PROJECT_LIBS += -Wl,--wrap=register_case
TEST_PROGRAMS += $(BUILD)/tests/gdrcheck-perf_company $(BUILD)/tests/gdrcheck-scripted

$(BUILD)/tests/lib%.so: ci/tests/programs/%.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -shared -fPIC -o $@ $< -ldl

.SECONDARY:

TEST_PROGRAMS += $(addprefix $(BUILD)/tests/,gdrcheck-misbehaving gdrcheck-misspelt gdrcheck-rooted \
	gdrcheck-ucm_host libbroken_runtime.so libbare_node.so libunusual_stack.so librefusing_nodes.so \
	libunseen_posts.so)
ifeq ($(shell pkg-config --exists check 2>/dev/null && echo yes),yes)
TEST_PROGRAMS += $(BUILD)/tests/unit-framework $(BUILD)/tests/unit-fixtures
endif

# A lane with programs or targets of its own adds them in a file here.
include $(wildcard ci/make/*.mk)

.PHONY: bench test test-all test-fast test-unsanitized test-programs print-tidy-flags
test-programs: all $(TEST_PROGRAMS)

# Named, or under xdist the first process would not load conftest.py, which prints the totals.
ALL_TESTS = $(if $(findstring ci/tests,$(PYTEST_ARGS)),,ci/tests)

# What these two compile must have no warning.
test test-all: PROJECT_CFLAGS += -Werror

test: test-programs
	@$(PYTEST) $(ALL_TESTS)

test-unsanitized: test-programs
	-@ci/fill-cache rccl
	@$(PYTEST) -m '' $(ALL_TESTS)

test-all: test-programs
	@ci/add-totals '$(MAKE) -s test-unsanitized' '$(MAKE) -s test-sanitized'

# These mostly wait.
test-fast: TEST_JOBS = $(shell echo $$((2 * $$(nproc))))
test-fast: test-programs
	@$(PYTEST) $(ALL_TESTS) -m 'not (lint or valgrind or guest or slow or exhaustive)'

bench: all
	@status=0; for script in ci/bench/*; do \
		[ ! -f "$$script" ] || [ ! -x "$$script" ] || BUILD='$(BUILD)' "$$script" || status=1; \
	done; exit $$status

print-tidy-flags:
	@echo $(PROJECT_CFLAGS) $(SIM_CFLAGS) $(ABI_CFLAGS) $(VALGRIND_FLAG)
