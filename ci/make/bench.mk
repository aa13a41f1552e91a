# The programs that the scripts in ci/bench time.

BENCH_OBJECTS := $(BUILD)/objects/ci/bench/programs

# gdrcheck with the cases of ci/bench/programs/NAME.c beside its own.
$(BUILD)/bench/gdrcheck-%: $(BENCH_OBJECTS)/%.o $(COMMAND_LINE) $(SUITES) $(FIXTURES) $(FRAMEWORK)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROJECT_LIBS)

$(BUILD)/bench/libcheck-trivial: $(BENCH_OBJECTS)/libcheck_trivial.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(CHECK_LIBS)

$(BUILD)/bench/lib%.so: ci/bench/programs/%.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -shared -fPIC -o $@ $< -ldl

.PHONY: bench-programs
bench: bench-programs
bench-programs: all $(addprefix $(BUILD)/bench/,gdrcheck-trivial gdrcheck-waiting gdrcheck-filling \
	libcheck-trivial libno_rocm.so libeight_cpus.so)
