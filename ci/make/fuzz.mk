# libFuzzer targets, one for each file in ci/fuzz. docs/testing.md says how to add one.

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 60
FUZZ_ROUNDS ?= 1
FUZZ_CFLAGS := -O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
FUZZ ?= $(basename $(notdir $(sort $(wildcard ci/fuzz/*.c))))

.PHONY: fuzz fuzz-programs
# Rounds rather than one long run, since facts about a node are kept until the process ends.
fuzz: fuzz-programs
	@status=0; for round in $$(seq $(FUZZ_ROUNDS)); do for target in $(FUZZ); do \
		ci/fuzz/run $(BUILD)/fuzz $$target -max_total_time=$(FUZZ_SECONDS) || status=1; \
	done; done; exit $$status

fuzz-programs:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/fuzz CC=$(FUZZ_CC) CFLAGS='$(FUZZ_CFLAGS)' \
		$(FUZZ:%=$(BUILD)/fuzz/fuzz-%)

# The rest is for that second make. The simulator and gdrcheck share some names, so a target
# links with one or the other.
FUZZ_SUPPORT := $(call objects_of,$(wildcard ci/fuzz/support/*.c))
FUZZ_LINK = $(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer -o $@ $^ $(PROJECT_LIBS)

$(BUILD)/fuzzed.a: $(filter-out %/main.o,$(COMMAND_LINE)) $(FIXTURES) $(FRAMEWORK)
$(BUILD)/fuzzed-sim.a: $(call sim_objects,launcher/* model/* $(SIM_PLUMBING) $(SIM_SETTINGS))
$(BUILD)/fuzzed.a $(BUILD)/fuzzed-sim.a:
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/fuzz-sim_%: $(BUILD)/objects/ci/fuzz/sim_%.o $(FUZZ_SUPPORT) $(BUILD)/fuzzed-sim.a
	$(FUZZ_LINK)

$(BUILD)/fuzz-%: $(BUILD)/objects/ci/fuzz/%.o $(FUZZ_SUPPORT) $(BUILD)/fuzzed.a
	$(FUZZ_LINK)
