.PHONY: faults
faults: test-programs
	@$(PYTEST) -m '' ci/tests/test_faults.py

# Keeps docs/faults.md up to its marker, and writes the rest again.
.PHONY: faults-page
faults-page: $(BUILD)/gdrcheck-sim
	{ sed '/^<!-- generated -->$$/q' docs/faults.md && ci/faults/matrix $(BUILD); } >$(BUILD)/faults.md
	mv $(BUILD)/faults.md docs/faults.md
