# gdrcheck-sim: the launcher, and in $(BUILD)/sim the files that it finds beside itself.

SIM_CFLAGS := -Itools/sim/include -U_FORTIFY_SOURCE

SIM_HEADERS := hsa/hsa_ext_amd.h libdrm/amdgpu_drm.h linux/kfd_ioctl.h linux/kfd_sysfs.h \
	linux/udmabuf.h infiniband/verbs.h
sim_lacks = $(shell $(CC) $(CPPFLAGS) $(SIM_CFLAGS) -E -include $(1) -x c /dev/null \
	>/dev/null 2>&1 || echo '<$(1)>')
SIM_MISSING := $(strip $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine)), \
	$(foreach header,$(SIM_HEADERS),$(call sim_lacks,$(header))),a compiler for x86-64))

ifneq ($(SIM_MISSING),)

.PHONY: $(BUILD)/gdrcheck-sim
$(BUILD)/gdrcheck-sim:
	@echo 'gdrcheck-sim cannot be built without $(SIM_MISSING); see docs/simulator.md' >&2
	@exit 1

else

sim_objects = $(patsubst tools/sim/%.c,$(BUILD)/sim-objects/%.o,$(wildcard $(1:%=tools/sim/%.c)))

SIM_SCRIPTS := $(addprefix $(BUILD)/sim/guest/, \
	prepare private-apt.sh unpack-kernel build-importer make-initramfs init kernel/rxe-dmabuf.c)
SIM_SUPPORT := $(addprefix $(BUILD)/sim/,libgdrcheck-sim.so libgdrcheck-faults.so guest/agent) \
	$(SIM_SCRIPTS)
SIM_SETTINGS := settings faults/catalogue
SIM_PLUMBING := channel command tunnel util
SIM_LINK = mkdir -p $(@D) && $(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $(filter %.o,$^)

all: $(BUILD)/gdrcheck-sim

$(BUILD)/sim-objects/%.o: tools/sim/%.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CPPFLAGS) $(CFLAGS) $(SIM_CFLAGS) -fPIC -fvisibility=hidden \
		-MMD -MP -c -o $@ $<

$(BUILD)/gdrcheck-sim: $(call sim_objects,launcher/* $(SIM_PLUMBING) $(SIM_SETTINGS)) \
		| $(SIM_SUPPORT)
	$(SIM_LINK)

# Bound at once: a lazy look-up under the driver's lock could wait for a thread inside dlopen().
$(BUILD)/sim/libgdrcheck-sim.so: $(call sim_objects,preload/* model/* $(SIM_SETTINGS)) \
		tools/sim/preload/versions.map
	$(SIM_LINK) -shared -Wl,-z,now,--version-script=$(filter %.map,$^) -ldl

$(BUILD)/sim/libgdrcheck-faults.so: $(call sim_objects,faults/* settings)
	$(SIM_LINK) -shared -ldl

$(BUILD)/sim/guest/agent: $(call sim_objects,guest/* $(SIM_PLUMBING))
	$(SIM_LINK)

$(SIM_SCRIPTS): $(BUILD)/sim/%: tools/sim/%
	@mkdir -p $(@D)
	cp $< $@

$(BUILD)/tests/unit-sim: $(call sim_objects,*/tests/* launcher/console launcher/network $(SIM_SETTINGS) \
		$(addprefix model/,driver msgpack page_table pci svm sysroot topology tree)) \
		$(BUILD)/objects/framework/tests/unit.o $(FRAMEWORK)
	$(SIM_LINK) $(CHECK_LIBS) $(PROJECT_LIBS)

ifeq ($(shell pkg-config --exists check 2>/dev/null && echo yes),yes)
TEST_PROGRAMS += $(BUILD)/tests/unit-sim
endif

-include $(wildcard $(BUILD)/sim-objects/*.d $(BUILD)/sim-objects/*/*.d $(BUILD)/sim-objects/*/*/*.d)

endif
