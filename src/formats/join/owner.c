/* Which of CTest's builds or timings records the unattached inputs belong to. They are from the
 * same run if their last command ended while CTest was building or the job was running; if CTest
 * did not build, before it ended. A CTest build is preferred. */
#include "formats/join/internal.h"

static bool is_timings(const BtJoinInput *input)
{
    return bt_equal(input->kind, "timings");
}

static bool is_live_owner(const BtJoinInput *input)
{
    return input->source == BT_SOURCE_OWNER && !input->left_out;
}

typedef struct {
    guint input;
    int64_t start_ms, end_ms; /* in which it built, or else of all its parts */
    int64_t began_ms;         /* the start of its first part */
    bool built, is_sole, appends;
} Owner;

static void widen(Owner *owner, const BtJoinInput *input, bool goes_on)
{
    bool builds = is_timings(input) || bt_equal(input->kind, "build");

    if (builds && !owner->built)
        owner->start_ms = owner->end_ms = BT_UNKNOWN;
    owner->built |= builds;
    if (builds == owner->built && bt_known(input->start_ms)) {
        owner->start_ms = bt_min_known(owner->start_ms, input->start_ms);
        owner->end_ms = goes_on ? BT_UNKNOWN : MAX(owner->end_ms, input->end_ms);
    }
}

static Owner find_owner(BtJoin *join, bool of_timings)
{
    Owner owner = {BT_JOIN_NONE, BT_UNKNOWN, BT_UNKNOWN, BT_UNKNOWN, .is_sole = true};
    const BtPart *first = NULL;

    BT_EACH (const BtJoinInput, input, join->inputs) {
        if (!owner.is_sole || !is_live_owner(input) || is_timings(input) != of_timings)
            continue;
        const BtPart *part = bt_join_load(join, bt_join_record(join, input->end - 1));
        if (!part || !part->stamp)
            continue;
        if (!first) {
            first = part;
            owner.input = (guint)(input - bt_join_input(join, 0));
        }
        owner.is_sole = bt_equal(part->stamp, first->stamp) && bt_equal(part->site, first->site) &&
                        bt_equal(part->name, first->name);
        widen(&owner, input, of_timings && !part->finishes);
        owner.began_ms = bt_min_known(owner.began_ms, input->start_ms);
        owner.appends |= bt_equal(input->kind, "build") && part->merge == BT_MERGE_APPEND;
    }
    /* A Build.xml that appends has overwritten those before it. */
    if (owner.appends)
        owner.start_ms = owner.began_ms < owner.start_ms ? owner.began_ms : BT_UNKNOWN;
    bt_join_unload(join);
    return owner;
}

int64_t bt_join_last_activity(const BtJoin *join)
{
    int64_t last_ms = BT_UNKNOWN;

    BT_EACH (const BtJoinRecord, record, join->records) {
        if (bt_join_is_live(record, BT_RECORD_COMMAND) && record->writes &&
            bt_join_input_of(join, record)->source != BT_SOURCE_OWNER)
            last_ms = MAX(last_ms, bt_join_end_ms(record));
    }
    return last_ms;
}

/* A folder that has only older commands had nothing to do. A file that was named explicitly is
 * always used. */
static bool is_same_run(const BtJoin *join, const Owner *owner, int64_t last_ms)
{
    bool all_found = true;

    BT_EACH (const BtJoinInput, input, join->inputs)
        all_found &= is_live_owner(input) || bt_join_was_found(input);
    if (owner->input == BT_JOIN_NONE || !owner->is_sole)
        return false;
    if (!bt_known(last_ms) || (!bt_known(owner->start_ms) && !owner->appends))
        return true;
    return (!bt_known(owner->end_ms) || last_ms <= owner->end_ms + BT_JOIN_SLACK_MS) &&
           (!owner->built || all_found || last_ms >= owner->start_ms);
}

void bt_join_choose_owner(BtJoin *join)
{
    int64_t last_ms = bt_join_last_activity(join);
    Owner owner = find_owner(join, false);
    bool of_timings = !is_same_run(join, &owner, last_ms);

    if (of_timings)
        owner = find_owner(join, true);
    if (is_same_run(join, &owner, last_ms)) {
        join->owner = owner.input;
        join->owner_has_times = owner.built;
        join->since_ms = owner.built ? owner.start_ms : BT_UNKNOWN;
    }
    BT_EACH (BtJoinInput, input, join->inputs) {
        if (is_live_owner(input) &&
            (join->owner == BT_JOIN_NONE || is_timings(input) != of_timings))
            bt_join_leave_out(join, input);
    }
}
