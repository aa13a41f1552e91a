.PHONY: faults
faults: test-programs
	@$(PYTEST) -m '' ci/tests/test_faults.py
