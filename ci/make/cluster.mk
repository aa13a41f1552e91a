# gdrcheck with a stand-in for --fabric.
ifneq ($(JANSSON),)
TEST_PROGRAMS += $(BUILD)/tests/gdrcheck-conducting
$(BUILD)/tests/gdrcheck-conducting: PROJECT_LIBS += -Wl,--wrap=fabric_conduct,--wrap=fabric_serve
endif
