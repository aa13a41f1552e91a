# EXTRA_SUITES=FOLDER builds a site's own cases into gdrcheck. See docs/writing-cases.md.

EXTRA_OBJECT := $(BUILD)/extra-suites.o
.PHONY: compile-extra-suites drop-extra-suites

ifneq ($(EXTRA_SUITES),)

# Only the shell sees the path, since make cannot have a space in one. So the cases are compiled
# every time, and gdrcheck is linked again if that gives a different object.
export EXTRA_SUITES
FIND_EXTRA = find -H "$$EXTRA_SUITES" -name '*.c' ! -name '.*' ! -type d

$(BUILD)/gdrcheck: $(EXTRA_OBJECT)

$(EXTRA_OBJECT): compile-extra-suites
	@[ -d "$$EXTRA_SUITES" ] || { echo "EXTRA_SUITES: $$EXTRA_SUITES is no folder" >&2; exit 2; }
	@[ -n "$$($(FIND_EXTRA))" ] || { echo "EXTRA_SUITES: $$EXTRA_SUITES has no .c file" >&2; exit 2; }
	@mkdir -p $(@D)
	$(FIND_EXTRA) -print0 | LC_ALL=C sort -z | xargs -0 -x -n 1000000 \
		$(CC) $(PROJECT_CFLAGS) $(OLD_GLIBC) $(CPPFLAGS) $(CFLAGS) -r -nostdlib -o $@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

else ifneq ($(wildcard $(EXTRA_OBJECT)),)

$(BUILD)/gdrcheck: drop-extra-suites

drop-extra-suites:
	@echo 'EXTRA_SUITES is not set, so gdrcheck is linked again without them.' >&2
	@rm -f $(BUILD)/gdrcheck $(EXTRA_OBJECT)

endif
