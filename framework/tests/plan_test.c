/* From declarations and an inventory to the list of results. */
#include <stdlib.h>

#include "framework/inventory.h"
#include "framework/plan.h"
#include "framework/registry.h"
#include "framework/tests/unit.h"

static struct record findings;
static struct run run;
static struct selection selection;

static const char *const gpus[] = {"gpu", NULL}, *const nics[] = {"nic", NULL};
static const char *const kinds[] = {"device", "managed", "pinned", NULL};

static void declare_fixtures(void)
{
    register_probe(&(struct probe_spec){.name = "g", .finds = "gpu"});
    register_probe(&(struct probe_spec){.name = "n", .finds = "nic"});
    register_axis(&(struct axis_spec){.name = "gpu", .classes = gpus});
    register_axis(&(struct axis_spec){.name = "nic", .classes = nics});
    register_axis(&(struct axis_spec){.name = "memory", .values = kinds});
    register_need(&(struct need_spec){.name = "memory.managed"});
}

#define DECLARE(suite_, name_, ...)                                                                \
    register_case(&(struct case_spec){.suite = #suite_,                                            \
                                      .name = #name_,                                              \
                                      .site = {"f.c", __LINE__},                                   \
                                      .claim = "It holds.",                                        \
                                      __VA_ARGS__})

static void find_two_gpus(void)
{
    declare_fixtures();
    record_add_note(&findings, &(struct note){NOTE_DEVICE, {"g0", "0000:0a:00.0"}});
    record_add_note(&findings, &(struct note){NOTE_DEVICE, {"g1", "0001:0b:00.0"}});
    record_add_note(&findings, &(struct note){NOTE_NEED, {"g0", "memory.managed"}});
    record_add_note(&findings, &(struct note){NOTE_NEED, {"g1", "memory.managed", "old", "m"}});
    inventory_absorb("gpu", &findings);
    inventory_explain_absence("nic", "no-nic", "none");
}

static char *describe_run(void)
{
    char *words = NULL;
    FOR_EACH(result, run.results) {
        append_item(&words, " ", result->id);
        if (result->settled)
            append_text(&words, "=%s", result->cause);
    }
    return words;
}

static char *planned(void)
{
    run_free(&run);
    assert_text(registry_prepare(), NULL);
    plan_cases(&run, &selection);
    return describe_run();
}

UNIT(a_case_is_multiplied_by_its_axes_and_unmet_needs_skip)
{
    find_two_gpus();
    DECLARE(s, c, .each = ALL("gpu", "memory:managed,device"));
    assert_text(planned(), "s.c[g0,device] s.c[g0,managed] s.c[g1,device] s.c[g1,managed]=old");
}

UNIT(an_empty_axis_leaves_one_skip_with_its_cause)
{
    find_two_gpus();
    DECLARE(s, a, .each = ALL("nic", "gpu"));
    DECLARE(s, b, .each = ALL("gpu", "nic", "memory"));
    assert_text(planned(), "s.a=no-nic s.b[g0]=no-nic s.b[g1]=no-nic");
}

UNIT(a_need_that_nothing_answers_is_an_error_and_not_a_skip)
{
    find_two_gpus();
    DECLARE(s, c, .needs = ALL("memory.managed"));
    assert_text(planned(), "s.c=broken");
    ck_assert_int_eq(run.results.items[0].status, STATUS_ERROR);
}

UNIT(suites_keep_their_order_and_some_run_only_when_named)
{
    register_suite(&(struct suite_spec){"z", 1, false});
    register_suite(&(struct suite_spec){"perf", 2, true});
    DECLARE(a, c, );
    DECLARE(perf, c, );
    DECLARE(z, first, );
    DECLARE(z, another, );
    assert_text(planned(), "z.first z.another a.c");
    PUSH(selection.wanted, (struct wanted){.pattern = "*.c"});
    assert_text(planned(), "a.c");
    PUSH(selection.wanted, (struct wanted){.pattern = "perf"});
    assert_text(planned(), "perf.c a.c");
}

UNIT(a_control_comes_with_its_cases_and_gates_only_its_own_device)
{
    find_two_gpus();
    DECLARE(s, control, .each = ALL("gpu"));
    DECLARE(s, c, .each = ALL("gpu", "memory:device"), .after = "s.control");
    PUSH(selection.wanted, (struct wanted){.pattern = "s.c[g1,device]"});
    assert_text(planned(), "s.control[g1] s.c[g1,device]");

    PUSH(selection.wanted, (struct wanted){.pattern = "s.c"});
    unit_keep(planned());
    result_settle(&run.results.items[0], STATUS_FAIL, "check", "m");
    result_settle(&run.results.items[1], STATUS_PASS, "fine", NULL);
    plan_apply_controls(&run);
    assert_text(describe_run(), "s.control[g0]=check s.control[g1]=fine "
                                "s.c[g0,device]=control-failed s.c[g1,device]");
}

UNIT(lists_choose_devices_by_name_address_or_glob)
{
    static const char *const lists[][2] = {
        {"g1", "s.c[g1]"},          {"0A:00.0", "s.c[g0]"}, {"0001:*", "s.c[g1]"},
        {"^g0", "s.c[g1]"},         {"^g1,g*", "s.c[g0]"},  {"^absent", "s.c[g0] s.c[g1]"},
        {"none", "s.c=deselected"},
    };
    find_two_gpus();
    DECLARE(s, c, .each = ALL("gpu"));
    for (size_t i = 0; i < COUNT(lists); i++) {
        assert_text(inventory_select("gpu", lists[i][0]), NULL);
        assert_text(planned(), lists[i][1]);
    }
    assert_text(inventory_select("gpu", "0b:00.0"),
                "\"0b:00.0\" matches no gpu; there are: g0, g1");
}

static void assert_refused(const char *words)
{
    assert_contains(registry_prepare(), words);
    registry.cases.count = 0;
}

UNIT(a_wrong_declaration_is_refused_at_start_up)
{
    declare_fixtures();
    DECLARE(s, c, .needs = ALL("memory.mangaed"));
    assert_refused("s.c has the unknown need \"memory.mangaed\"; the needs are: memory.managed");
    DECLARE(s, c, .each = ALL("gpus"));
    assert_refused("unknown axis \"gpus\"");
    DECLARE(s, c, .each = ALL("memory:device,manage"));
    assert_refused("a value that its axis does not have");
    DECLARE(s, c, .each = ALL("gpu", "gpu"));
    assert_refused("the axis \"gpu\" twice");
    DECLARE(s, c, .surveys = ALL("fpga"));
    assert_refused("no probe finds");
    DECLARE(s, c, .after = "s.absent");
    assert_refused("which is no case");
    DECLARE(require, c, );
    assert_refused("reserved");
    DECLARE(s, c, );
    DECLARE(s, c, );
    assert_refused("declared twice");
    register_case(&(struct case_spec){.suite = "s", .name = "c", .site = {"f.c", 1}});
    assert_refused("f.c:1: s.c has no claim");
}

UNIT(a_specific_reason_for_an_absence_beats_the_plain_one)
{
    inventory_explain_absence("gpu", "no-gpu", "no A");
    inventory_explain_absence("gpu", "no-gpu", "no B");
    ck_assert_str_eq(inventory_absence("gpu")->message, "no A; no B");
    inventory_explain_absence("gpu", "no-permission", "C is closed");
    inventory_explain_absence("gpu", "no-gpu", "no D");
    ck_assert_str_eq(inventory_absence("gpu")->message, "C is closed");
}
