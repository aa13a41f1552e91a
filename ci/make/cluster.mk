# gdrcheck with a stand-in for --fabric, and with stand-in nodes.
ifneq ($(JANSSON),)
TEST_PROGRAMS += $(BUILD)/tests/gdrcheck-conducting
$(BUILD)/tests/gdrcheck-conducting: PROJECT_LIBS += -Wl,--wrap=fabric_conduct,--wrap=fabric_serve

bench-programs: $(BUILD)/bench/gdrcheck-cluster
$(BUILD)/bench/gdrcheck-cluster: PROJECT_LIBS += -Wl,--wrap=serve_command
endif
