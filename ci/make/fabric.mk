# The conductor's side of --fabric, with stand-ins for the nodes.
ifneq ($(and $(JANSSON),$(filter %/unit-fixtures,$(TEST_PROGRAMS))),)
TEST_PROGRAMS += $(BUILD)/tests/unit-fabric
endif
$(BUILD)/tests/unit-fabric: $(call unit_tests_in,tools/gdrcheck/fabric) $(UNIT_MAIN) \
		$(call objects_of,$(call sources_in,tools/gdrcheck/fabric)) $(FIXTURES) $(FRAMEWORK)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(CHECK_LIBS) $(PROJECT_LIBS)
