# The tests on a build with AddressSanitizer and UndefinedBehaviorSanitizer.

SANITIZE_CC ?= clang
SANITIZED_LANES ?= not (lint or valgrind or exhaustive)

# A shared runtime, since the simulator's libraries are also preloaded into shells.
SANITIZED = BUILD='$(BUILD)/sanitized' CC='$(SANITIZE_CC)' \
	CFLAGS='-O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all' \
	LDFLAGS="-shared-libsan -Wl,-rpath,$$($(SANITIZE_CC) -print-runtime-dir)"

# These build or package programs of their own.
UNSANITIZED_FILES := abi fuzz sanitizers extra_suites packages portability pipelines install
# It tries the model from Python and other programs, where the runtime is loaded too late to work.
UNSANITIZED_FILES += simulator
# So do these, in the guest.
UNSANITIZED_TESTS := test_6_12_imports or test_6_1_has or keeps_its_surroundings
# These limits starve the sanitizer itself.
UNSANITIZED_TESTS += or (test_abuse_limits and (descriptors or address_space or data_size))
# The runtime loads the system's libstdc++ first, which is too old for a ROCm from elsewhere.
UNSANITIZED_TESTS += or (test_with_rocm_installed and not 5.2.3)
# That case ends its main thread, so all that the stack held looks lost.
UNSANITIZED_TESTS += or thread_exit

.PHONY: sanitized-programs test-sanitized
sanitized-programs:
	@$(MAKE) --no-print-directory $(SANITIZED) test-programs

test-sanitized: sanitized-programs
	@$(SANITIZED) ci/sanitized $(PYTHON) -B -m pytest $(SIDE_BY_SIDE) -m '$(SANITIZED_LANES)' \
		$(UNSANITIZED_FILES:%=--ignore=ci/tests/test_%.py) -k 'not ($(UNSANITIZED_TESTS))' \
		$(PYTEST_ARGS) $(ALL_TESTS)
