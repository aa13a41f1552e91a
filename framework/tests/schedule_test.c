/* Which job runs where and when, and that each verdict reaches its own result. */
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "framework/fixture.h"
#include "framework/inventory.h"
#include "framework/runner.h"
#include "framework/supervisor/stop.h"
#include "framework/supervisor/strays.h"
#include "framework/tests/unit.h"

enum { CASES = 384, JOBS = 8 };

static struct run run = {.complete = true};
static struct run_settings settings = {.jobs = 1, .repeat = 1};
static struct case_spec specs[CASES];
static const char *devices[CASES][2]; /* that each case uses, if any */

/* What the cases themselves saw, whatever the supervisor makes of it. */
static struct ledger {
    atomic_int runs[CASES], process[CASES];
    atomic_int begun, ended, turn[CASES], users[4], most_at_once;
} * ledger;

static int own_number(void)
{
    return (int)strtol(axis_value("number"), NULL, 10);
}

static void passes(void)
{
    CHECK(true);
}

static void enter_and_run(void)
{
    ledger->runs[own_number()]++;
    ledger->process[own_number()] = getpid();
    specs[own_number()].body();
}

/* Case N is s.cN[N], and passes unless specs[N] says otherwise. */
static struct result *run_first(int count)
{
    static char names[CASES][16];
    static struct case_spec entered[CASES];
    ledger = mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    ck_assert(ledger != MAP_FAILED);
    for (int i = 0; i < count; i++) {
        snprintf(names[i], sizeof names[i], "c%d", i);
        specs[i].body = specs[i].body ? specs[i].body : passes;
        entered[i] = specs[i];
        entered[i].site = HERE;
        entered[i].body = enter_and_run;
        struct cell cell = {0};
        for (size_t j = 0; j < 2 && devices[i][j]; j++)
            cell.at[cell.count++] = (struct coordinate){j ? "peer" : "device", devices[i][j]};
        cell.at[cell.count++] = (struct coordinate){"number", names[i] + 1};
        run_add(&run, "s", names[i], &cell)->spec = &entered[i];
    }
    assert_text(stop_watch(0), NULL);
    strays_adopt();
    run_cases(&run, &settings, &(struct console){0});
    stop_unwatch();
    ck_assert_int_eq(run.results.count, count);
    return run.results.items;
}

/* The results that did not pass, once it is sure that every case ran just once. */
static char *exceptions(void)
{
    char *words = copy_text("");
    for (size_t i = 0; i < run.results.count; i++) {
        const struct result *result = &run.results.items[i];
        ck_assert(result->settled && ledger->runs[i] == 1);
        if (result->status != STATUS_PASS)
            append_text(&words, "%s%zu=%s", *words ? " " : "", i, result->cause);
    }
    return words;
}

static void fails(void)
{
    printf("from %d", own_number());
    FAIL("wrong");
}

static void fails_silently(void)
{
    FAIL("wrong");
}

static void skips(void)
{
    skip("absent", "not here");
}

static void checks_nothing(void)
{
}

static void is_killed(void)
{
    passes();
    kill(getpid(), SIGKILL);
}

static void hangs(void)
{
    for (;;)
        pause();
}

static void closes_sockets(void)
{
    struct stat status;
    for (int descriptor = 0; descriptor < 256; descriptor++)
        if (fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode))
            close(descriptor);
    passes();
}

UNIT(trouble_amid_quiet_passes_goes_to_its_own_case)
{
    specs[5].body = fails_silently;
    specs[10].body = skips;
    specs[15].body = checks_nothing;
    specs[20].body = is_killed;
    specs[25] = (struct case_spec){.body = hangs, .timeout_s = 2};
    specs[30].body = closes_sockets;
    specs[CASES - 1].body = fails_silently;
    const struct result *results = run_first(CASES);
    assert_text(exceptions(),
                "5=check 10=absent 15=no-checks 20=crash 25=timeout 30=exit 383=check");
    unit_assert_contains(results[20].message, "had last finished s.c19[19]");
}

static void prints(void)
{
    fputs("from a pass", stdout);
    passes();
}

static void observes(void)
{
    observe_number("number", own_number());
    passes();
}

static void remarks(void)
{
    remark("noted");
    passes();
}

UNIT(what_a_pass_leaves_is_neither_lost_nor_passed_on)
{
    specs[3].body = observes;
    specs[6].body = remarks;
    for (int i = 10; i < 60; i += 5) {
        specs[i].body = prints;
        specs[i + 1].body = fails;
    }
    const struct result *results = run_first(60);
    ck_assert(result_observed(&results[3], "number", "3") && !results[4].observed.count);
    ck_assert(same(results[6].message, "noted") && !results[7].message);
    for (int i = 11; i < 60; i += 5)
        assert_text(format_text("from %d", i), results[i].output);
}

static void retires(void)
{
    retire_process();
    passes();
}

UNIT(no_case_follows_another_into_a_process_that_is_to_be_its_own)
{
    specs[2].fresh_process = specs[3].fresh_process = true;
    specs[5].body = retires;
    run_first(7);
    assert_text(exceptions(), "");
    const atomic_int *process = ledger->process;
    ck_assert(process[0] == process[1] && process[1] == process[4] && process[4] == process[5]);
    ck_assert(process[2] != process[1] && process[3] != process[1] && process[2] != process[3]);
    ck_assert(process[6] != process[5]);
}

UNIT(an_isolated_case_that_is_killed_has_not_finished)
{
    settings.isolate = true;
    specs[1].body = is_killed;
    specs[2].body = fails;
    ck_assert_pstr_eq(run_first(4)[2].output, "from 2");
    assert_text(exceptions(), "1=crash 2=check");
}

static void ends_after_the_next(void)
{
    while (ledger->ended != JOBS - 1 - own_number())
        usleep(1000);
    observes();
    ledger->ended++;
    if (own_number() % 3 == 1)
        FAIL("wrong");
}

UNIT(jobs_that_end_in_reverse_keep_their_places)
{
    settings.jobs = JOBS;
    for (int i = 0; i < JOBS; i++)
        specs[i].body = ends_after_the_next;
    const struct result *results = run_first(JOBS);
    assert_text(exceptions(), "1=check 4=check 7=check");
    for (int i = 0; i < JOBS; i++)
        ck_assert(result_observed(&results[i], "number", results[i].name + 1));
}

static void lingers(void)
{
    ledger->begun++;
    usleep(20000);
    ledger->ended++;
    passes();
}

/* Every earlier case has ended when it starts, and no later one has begun when it ends. */
static void measures(void)
{
    CHECK_INT(ledger->ended, ==, own_number());
    lingers();
    CHECK_INT(ledger->begun, ==, own_number() + 1);
}

UNIT(a_case_that_measures_has_no_company)
{
    enum { TOTAL = 24 };
    settings.jobs = JOBS;
    for (int i = 0; i < TOTAL; i++) {
        bool alone = i % 8 >= 6 || i == 0;
        specs[i] = (struct case_spec){
            .body = alone ? measures : lingers, .alone = alone, .fresh_process = i % 3 == 2};
    }
    run_first(TOTAL);
    assert_text(exceptions(), "");
}

static const char *const four[] = {"d0", "d1", "d2", "d3"};

static void use_four_devices(void)
{
    for (size_t i = 0; i < COUNT(four); i++)
        PUSH(inventory.devices, (struct found_device){.class = "d", .name = copy_text(four[i])});
    settings.jobs = COUNT(four);
    settings.exclusive = true;
}

static void uses_its_devices(void)
{
    const char *const *own = devices[own_number()];
    int turn = ++ledger->begun, at_once = turn - ledger->ended;
    ledger->turn[own_number()] = turn;
    if (at_once > ledger->most_at_once)
        ledger->most_at_once = at_once;
    for (size_t i = 0; i < 2 && own[i]; i++)
        CHECK_INT(++ledger->users[own[i][1] - '0'], ==, 1);
    usleep(20000);
    for (size_t i = 0; i < 2 && own[i]; i++)
        ledger->users[own[i][1] - '0']--;
    ledger->ended++;
    passes();
}

UNIT(no_two_cases_use_one_device_and_yet_they_run_side_by_side)
{
    enum { TOTAL = 48 };
    use_four_devices();
    for (int i = 0; i < TOTAL; i++) {
        specs[i] = (struct case_spec){.body = uses_its_devices, .fresh_process = i % 7 == 0};
        devices[i][0] = four[i / 3 % 4];
        devices[i][1] = i % 5 ? NULL : four[(i / 3 + 1) % 4];
    }
    run_first(TOTAL);
    assert_text(exceptions(), "");
    ck_assert_int_gt(ledger->most_at_once, 1);
}

UNIT(cases_without_a_device_still_run_one_at_a_time)
{
    use_four_devices();
    for (int i = 0; i < 6; i++)
        specs[i].body = uses_its_devices;
    run_first(6);
    assert_text(exceptions(), "");
    ck_assert_int_eq(ledger->most_at_once, 1);
}

UNIT(a_case_that_asks_to_be_first_is_and_keeps_its_place_in_the_report)
{
    for (int i = 0; i < 6; i++)
        specs[i] = (struct case_spec){.body = uses_its_devices, .first = i == 4};
    ck_assert_str_eq(run_first(6)[4].name, "c4");
    ck_assert(ledger->turn[4] == 1 && ledger->turn[0] == 2 && ledger->turn[5] == 6);
}
