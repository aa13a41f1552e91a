# The suites under valgrind. docs/testing.md describes both targets.

TEST_PROGRAMS += $(BUILD)/tests/gdrcheck-memory_errors

MEMCHECK = ci/memcheck $(BUILD)/gdrcheck --tap $(REPORTS)/memcheck.tap \
	--junit $(REPORTS)/memcheck.xml --json $(REPORTS)/memcheck.json $(ARGS)

.PHONY: memcheck memcheck-sim
memcheck: $(BUILD)/gdrcheck
	@mkdir -p $(REPORTS) && rm -f $(REPORTS)/memcheck.*
	@$(MEMCHECK)

memcheck-sim: $(BUILD)/gdrcheck $(BUILD)/gdrcheck-sim
	@mkdir -p $(REPORTS) && rm -f $(REPORTS)/memcheck.*
	@$(BUILD)/gdrcheck-sim $(SIM_ARGS) -- $(MEMCHECK)
