# For ci/tests/test_libraries.py. It needs libfabric's headers.
ifeq ($(shell pkg-config --exists libfabric 2>/dev/null && echo yes),yes)
TEST_PROGRAMS += $(BUILD)/tests/libfabric_by_address.so
endif
