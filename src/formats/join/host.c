/* Which of CTest's builds or timings records the loose inputs are of. They are of one run if their
 * last command ended while CTest was building or the job was running; if CTest did not build,
 * before it ended. A CTest build is preferred. */
#include "formats/join/internal.h"

static bool is_timings(const BtJoinInput *input)
{
    return bt_equal(input->kind, "timings");
}

static bool is_live_host(const BtJoinInput *input)
{
    return input->source == BT_SOURCE_HOST && !input->left_out;
}

typedef struct {
    guint input;
    int64_t start_ms, end_ms; /* in which it built, or else of all its parts */
    int64_t began_ms;         /* the start of its first part */
    bool built, is_sole, appends;
} Host;

static void widen(Host *host, const BtJoinInput *input, bool goes_on)
{
    bool builds = is_timings(input) || bt_equal(input->kind, "build");

    if (builds && !host->built)
        host->start_ms = host->end_ms = BT_UNKNOWN;
    host->built |= builds;
    if (builds == host->built && bt_known(input->start_ms)) {
        host->start_ms = bt_min_known(host->start_ms, input->start_ms);
        host->end_ms = goes_on ? BT_UNKNOWN : MAX(host->end_ms, input->end_ms);
    }
}

static Host find_host(BtJoin *join, bool of_timings)
{
    Host host = {BT_JOIN_NONE, BT_UNKNOWN, BT_UNKNOWN, BT_UNKNOWN, .is_sole = true};
    const BtPart *first = NULL;

    BT_EACH (const BtJoinInput, input, join->inputs) {
        if (!host.is_sole || !is_live_host(input) || is_timings(input) != of_timings)
            continue;
        const BtPart *part = bt_join_load(join, bt_join_record(join, input->end - 1));
        if (!part || !part->stamp)
            continue;
        if (!first) {
            first = part;
            host.input = (guint)(input - bt_join_input(join, 0));
        }
        host.is_sole = bt_equal(part->stamp, first->stamp) && bt_equal(part->site, first->site) &&
                       bt_equal(part->name, first->name);
        widen(&host, input, of_timings && !part->finishes);
        host.began_ms = bt_min_known(host.began_ms, input->start_ms);
        host.appends |= bt_equal(input->kind, "build") && part->merge == BT_MERGE_APPEND;
    }
    /* A Build.xml that appends has overwritten those before it. */
    if (host.appends)
        host.start_ms = host.began_ms < host.start_ms ? host.began_ms : BT_UNKNOWN;
    bt_join_unload(join);
    return host;
}

int64_t bt_join_last_activity(const BtJoin *join)
{
    int64_t last_ms = BT_UNKNOWN;

    BT_EACH (const BtJoinRecord, record, join->records) {
        if (bt_join_is_live(record, BT_RECORD_COMMAND) && record->writes &&
            bt_join_input_of(join, record)->source != BT_SOURCE_HOST)
            last_ms = MAX(last_ms, bt_join_end_ms(record));
    }
    return last_ms;
}

/* A folder that has only older commands had nothing to do. A file that is named is meant. */
static bool is_same_run(const BtJoin *join, const Host *host, int64_t last_ms)
{
    bool all_found = true;

    BT_EACH (const BtJoinInput, input, join->inputs)
        all_found &= is_live_host(input) || bt_join_was_found(input);
    if (host->input == BT_JOIN_NONE || !host->is_sole)
        return false;
    if (!bt_known(last_ms) || (!bt_known(host->start_ms) && !host->appends))
        return true;
    return (!bt_known(host->end_ms) || last_ms <= host->end_ms + BT_JOIN_SLACK_MS) &&
           (!host->built || all_found || last_ms >= host->start_ms);
}

void bt_join_choose_host(BtJoin *join)
{
    int64_t last_ms = bt_join_last_activity(join);
    Host host = find_host(join, false);
    bool of_timings = !is_same_run(join, &host, last_ms);

    if (of_timings)
        host = find_host(join, true);
    if (is_same_run(join, &host, last_ms)) {
        join->host = host.input;
        join->host_has_times = host.built;
        join->since_ms = host.built ? host.start_ms : BT_UNKNOWN;
    }
    BT_EACH (BtJoinInput, input, join->inputs) {
        if (is_live_host(input) && (join->host == BT_JOIN_NONE || is_timings(input) != of_timings))
            bt_join_leave_out(join, input);
    }
}
