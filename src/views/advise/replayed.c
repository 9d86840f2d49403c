/* What the kinds of advice ask of the build's schedule. */
#include "analysis/schedule/replay.h"
#include "views/advise/advice.h"
#include "views/build_schedule.h"

bool bt_adviser_load_schedule(BtAdviser *adviser, GError **error)
{
    const BtSchedule *schedule = adviser->schedule =
        bt_build_schedule_load(adviser->store, adviser->build, error);

    if (!schedule)
        return false;
    if (schedule->commands != adviser->work->count)
        return bt_fail(error, BT_ERROR_UNAVAILABLE,
                       "the build changed while it was read; try again");
    adviser->replayed_seconds =
        schedule->usable_slots ? bt_replay(schedule, (BtReplay){schedule->usable_slots}).seconds
                               : NAN;
    return true;
}

double bt_adviser_wall_saving(BtAdviser *adviser, const double *saved_seconds)
{
    const BtSchedule *schedule = adviser->schedule;

    if (!schedule->usable_slots)
        return NAN;

    BtReplayed after = bt_replay(schedule, (BtReplay){schedule->usable_slots, saved_seconds});
    /* A shorter command can, by chance, lead to a worse order. */
    return fmax(adviser->replayed_seconds - after.seconds, 0);
}
