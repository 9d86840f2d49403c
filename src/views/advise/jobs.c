/* Cores that the build leaves idle, or more jobs than the memory holds. */
#include "analysis/schedule/replay.h"
#include "report/schedule_advice.h"
#include "views/advise/advice.h"

#define USABLE_MEMORY 0.9
#define LEAST_SHARE 0.05 /* of the build's time; less is within the noise of scheduling order */

static bool fits(const BtSchedule *schedule, guint slots)
{
    return !bt_known(schedule->memory) ||
           (double)bt_replay(schedule, (BtReplay){slots}).peak_memory <=
               USABLE_MEMORY * (double)schedule->memory;
}

/* The most slots from `least` to `most` that fit, or else `least`. */
static guint most_that_fit(const BtSchedule *schedule, guint least, guint most)
{
    if (fits(schedule, most))
        return most;
    while (least + 1 < most) {
        guint middle = least + (most - least) / 2;

        *(fits(schedule, middle) ? &least : &most) = middle;
    }
    return least;
}

static void advise_fewer(BtAdviser *adviser, BtJobsFacts facts)
{
    facts.better_slots = most_that_fit(adviser->schedule, 1, facts.slots);
    facts.fits = fits(adviser->schedule, facts.better_slots);

    g_autofree char *explanation = bt_describe_fewer_jobs(&facts);
    bt_adviser_add(adviser, (BtAdvice){.kind = "jobs",
                                       .key = "memory",
                                       .saves_cpu_seconds = NAN,
                                       .saves_seconds = NAN,
                                       .explanation = explanation,
                                       .prevents_failure = true});
}

static void advise_more(BtAdviser *adviser, BtJobsFacts facts)
{
    const BtSchedule *schedule = adviser->schedule;
    double cpu_seconds = 0;

    facts.better_slots = most_that_fit(schedule, facts.slots, facts.cores);
    facts.is_limited_by_memory = facts.better_slots < facts.cores;
    for (guint i = 0; i < schedule->commands; i++)
        cpu_seconds += (double)MAX(bt_task(schedule, i)->cpu, 0) / 1000;
    /* Commands with threads of their own may keep the cores busy already. */
    facts.saves_seconds = adviser->replayed_seconds -
                          fmax(bt_replay(schedule, (BtReplay){facts.better_slots}).seconds,
                               cpu_seconds / facts.cores);
    if (facts.saves_seconds < LEAST_SHARE * adviser->replayed_seconds)
        return;

    g_autofree char *explanation = bt_describe_more_jobs(&facts);
    bt_adviser_add(adviser, (BtAdvice){.kind = "jobs",
                                       .key = "cores",
                                       .saves_cpu_seconds = 0,
                                       .saves_seconds = facts.saves_seconds,
                                       .explanation = explanation});
}

bool bt_advise_jobs(BtAdviser *adviser, G_GNUC_UNUSED GError **error)
{
    const BtSchedule *schedule = adviser->schedule;

    if (!schedule->usable_slots)
        return true;

    BtJobsFacts facts = {
        .slots = (guint)schedule->slots,
        .cores = (guint)MAX(schedule->cores, 0),
        .knows_usable_cores = schedule->knows_usable_cores,
        .knows_memory = schedule->knows_memory && bt_known(schedule->memory),
        .peak_memory = bt_replay(schedule, (BtReplay){(guint)schedule->slots}).peak_memory,
        .waiting = schedule->waiting,
        .memory = schedule->memory,
        .is_measured = schedule->is_measured,
    };
    if (facts.knows_memory && facts.peak_memory > facts.memory)
        advise_fewer(adviser, facts);
    else if (facts.slots < facts.cores && !adviser->build->failed)
        advise_more(adviser, facts);
    else if (!facts.cores)
        bt_adviser_note_missing(adviser, "The machine's cores are not known; build with "
                                         "buildtrend-launch for advice on the number of jobs.");
    return true;
}
