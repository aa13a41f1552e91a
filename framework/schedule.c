#include "framework/schedule.h"

#include <stdlib.h>

#include "framework/inventory.h"

enum { RANK_FIRST, RANK_USUAL, RANK_ALONE, RANK_COUNT };

/* How many waiting tasks a choice looks at, so that its cost does not grow with the run. */
enum { LOOK_AHEAD = 4096 };

/* A case that runs alone idles every other worker, which costs least when they have finished. */
static int rank_of(const struct schedule *schedule, const struct case_spec *spec)
{
    return spec->first ? RANK_FIRST : spec->alone && schedule->exclusive ? RANK_ALONE : RANK_USUAL;
}

void schedule_fill(struct schedule *schedule, struct run *run, bool only_controls)
{
    schedule->in_use = allocate((inventory.devices.count + 1) * sizeof *schedule->in_use);
    for (int rank = 0; rank < RANK_COUNT; rank++)
        FOR_EACH(result, run->results)
            if (!result->settled && (result->is_control || !only_controls) &&
                rank_of(schedule, result->spec) == rank)
                PUSH(schedule->tasks, (struct task){.result = result, .rank = rank});
}

void schedule_free(struct schedule *schedule)
{
    free(schedule->tasks.items);
    free(schedule->in_use);
}

static bool uses(const struct result *result, const struct found_device *device)
{
    bool named = has_name(result->spec->surveys, device->class);
    for (size_t i = 0; !named && i < result->cell.count; i++)
        named = same(result->cell.at[i].value, device->name);
    return named;
}

const char *device_in_common(const struct result *a, const struct result *b)
{
    FOR_EACH(device, inventory.devices)
        if (uses(a, device) && uses(b, device))
            return device->name;
    return NULL;
}

static bool uses_no_device(const struct result *result)
{
    return !device_in_common(result, result);
}

static bool is_blocked(const struct schedule *schedule, const struct task *task)
{
    FOR_EACH(device, inventory.devices)
        if (schedule->in_use[device - inventory.devices.items] && uses(task->result, device))
            return true;
    return schedule->in_use[inventory.devices.count] && uses_no_device(task->result);
}

static void mark(struct schedule *schedule, const struct task *task, bool in_use)
{
    if (!schedule->exclusive)
        return;
    FOR_EACH(device, inventory.devices)
        if (uses(task->result, device))
            schedule->in_use[device - inventory.devices.items] = in_use;
    if (uses_no_device(task->result))
        schedule->in_use[inventory.devices.count] = in_use;
}

static bool is_waiting(const struct schedule *schedule, const struct task *task)
{
    return task->started < schedule->rounds && !task->given_up;
}

bool schedule_is_done(struct schedule *schedule)
{
    while (schedule->waiting < schedule->tasks.count &&
           !is_waiting(schedule, &schedule->tasks.items[schedule->waiting]))
        schedule->waiting++;
    return schedule->waiting == schedule->tasks.count;
}

static const char *home_of(const struct task *task)
{
    return task && task->result->cell.count ? task->result->cell.at[0].value : NULL;
}

struct task *schedule_choose(struct schedule *schedule, const struct task *previous)
{
    if (schedule_is_done(schedule))
        return NULL;
    struct task *first = &schedule->tasks.items[schedule->waiting], *chosen = NULL;
    if (!schedule->exclusive)
        return first;

    const struct task *end = schedule->tasks.items + schedule->tasks.count;
    const char *home = home_of(previous);
    size_t seen = 0;
    for (struct task *task = first; task < end && task->rank == first->rank && seen < LOOK_AHEAD;
         task++) {
        if (!is_waiting(schedule, task))
            continue;
        seen++;
        bool at_home = !home || same(home_of(task), home);
        if ((chosen && !at_home) || is_blocked(schedule, task))
            continue;
        if (at_home)
            return task;
        chosen = task;
    }
    return chosen;
}

void schedule_start(struct schedule *schedule, struct task *task)
{
    task->started++;
    mark(schedule, task, true);
}

void schedule_end(struct schedule *schedule, const struct task *task)
{
    mark(schedule, task, false);
}
