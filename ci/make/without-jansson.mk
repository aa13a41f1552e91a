# gdrcheck as it is built where Jansson is not installed.
TEST_PROGRAMS += $(BUILD)/tests/without-jansson/gdrcheck
$(BUILD)/tests/without-jansson/gdrcheck: $(call command_line_without,$(NEED_JANSSON)) $(SUITES) \
		$(FIXTURES) $(FRAMEWORK)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(filter-out $(JANSSON),$(PROJECT_LIBS))
