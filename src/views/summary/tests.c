/* The slowest tests, those near their time-out, and flaky ones. */
#include "views/summary/facts.h"

#include "base/text.h"
#include "store/steps.h"
#include "views/baseline.h"

#include <string.h>

#define NEAR_TIMEOUT 0.75
#define DRIFTING_FROM 0.5 /* of the time-out, for one that has also grown by DRIFT */
#define DRIFT 1.2
enum { EARLIER_COMMITS = 12, MANY_FLIPS = 3 };

typedef struct {
    double first_seconds, seconds; /* of its oldest pass, and of its pass in the build itself */
    double limit;                  /* 0 unless it is stated, or the test once ran into it */
    int last_point, last_status, flips;
    bool both_at_one_commit, passed_on_retry;
} Record;

typedef struct {
    GHashTable *records; /* by key */
    int point;           /* counts the commits, from 1 */
    BtRanking *slowest;  /* set while the build itself is read */
} Watching;

static double stated_limit(const BtTest *test)
{
    for (size_t i = 0; i < test->measurement_count; i++) {
        double limit;
        if (g_ascii_strcasecmp(test->measurements[i].name, "Timeout") == 0 &&
            bt_parse_double(test->measurements[i].text, &limit))
            return limit;
    }
    return test->status == BT_TEST_FAILED && strcasestr(bt_or(test->details, ""), "timeout")
               ? test->seconds
               : NAN;
}

static bool watch_test(void *context, const BtTest *test)
{
    const Watching *watching = context;
    Record *record = g_hash_table_lookup(watching->records, test->key);

    if (test->status == BT_TEST_NOT_RUN)
        return true;
    if (!record) {
        record = g_new(Record, 1);
        *record = (Record){NAN, NAN, .last_status = (int)test->status};
        g_hash_table_insert(watching->records, g_strdup(test->key), record);
    }
    if (record->last_status != (int)test->status) {
        record->flips++;
        record->both_at_one_commit |= record->last_point == watching->point;
    }
    if (bt_equal(test->details, BT_PASSED_ON_RETRY)) {
        record->flips++;
        record->passed_on_retry = true;
    }
    record->last_status = (int)test->status;
    record->last_point = watching->point;
    record->limit = stated_limit(test) > 0 ? stated_limit(test) : record->limit;
    if (test->status == BT_TEST_PASSED && isnan(record->first_seconds))
        record->first_seconds = test->seconds;
    if (watching->slowest && !bt_test_is_benchmark(test)) {
        record->seconds = test->status == BT_TEST_PASSED ? test->seconds : NAN;
        bt_ranking_add(watching->slowest, test->key, test->seconds, NULL);
    }
    return true;
}

static bool watch_earlier(const BtSummary *summary, Watching *watching, GError **error)
{
    BtStore *store = summary->call->store;
    const BtBuild *build = summary->build;
    g_autoptr(BtJob) job = bt_store_job_of(store, build, error);
    g_autoptr(BtBranchHistory) branch_history =
        job ? bt_branch_history_load_on(store, job, build->branch, build, error) : NULL;
    g_autoptr(BtCommits) commits = bt_commits_new();
    bool at_fork;

    if (!branch_history || !bt_commits_add_store(commits, store, job, error))
        return false;
    int length = (int)bt_baseline_length(commits, branch_history, build, &at_fork);

    /* The point after those is the build's own, with the other runs of its commit. */
    for (int i = MAX(length - EARLIER_COMMITS, 0);
         i <= length && i < (int)branch_history->points->len; i++) {
        const GPtrArray *runs = g_array_index(branch_history->points, BtPoint, i).builds;
        watching->point++;
        for (guint run = MIN(runs->len, EARLIER_COMMITS); run-- > 0;) {
            const BtBuild *other = runs->pdata[run];
            if (other->id != build->id && (i < length || bt_equal(other->commit, build->commit)) &&
                !bt_store_each_test(store, other, watch_test, watching, error))
                return false;
        }
    }
    watching->point += length == (int)branch_history->points->len;
    return true;
}

static void add_verdicts(const BtSummary *summary, GHashTable *records)
{
    g_autoptr(BtRanking) near = bt_ranking_new();
    g_autoptr(BtRanking) flaky = bt_ranking_new();
    GHashTableIter each;
    void *name, *value;

    for (g_hash_table_iter_init(&each, records); g_hash_table_iter_next(&each, &name, &value);) {
        const Record *record = value;
        double used = record->limit > 0 ? record->seconds / record->limit : 0;

        if (used >= NEAR_TIMEOUT ||
            (used >= DRIFTING_FROM && record->seconds > DRIFT * record->first_seconds)) {
            g_autoptr(GString) note = g_string_new(NULL);
            g_string_printf(note, "%.0f %% of its time-out of ", used * 100);
            bt_append_duration(note, record->limit);
            bt_ranking_add(near, name, record->seconds, note->str);
        }
        if (record->passed_on_retry)
            bt_ranking_add(flaky, name, record->flips, "it failed and then passed on retry");
        else if (record->both_at_one_commit || record->flips >= MANY_FLIPS)
            bt_ranking_add(flaky, name, record->flips,
                           record->both_at_one_commit
                               ? "it passed and failed at one commit"
                               : "it alternates between passing and failing");
    }
    bt_summary_add_ranking(summary, "timeout", near, "seconds", NULL);
    bt_summary_add_ranking(summary, "flaky", flaky, "count", NULL);
}

bool bt_summarise_tests(const BtSummary *summary, GError **error)
{
    g_autoptr(GHashTable) records = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(BtRanking) slowest = bt_ranking_new();
    Watching watching = {records};

    if (summary->build->tests == 0)
        return true;
    if (!watch_earlier(summary, &watching, error))
        return false;
    watching.slowest = slowest;
    if (!bt_store_each_test(summary->call->store, summary->build, watch_test, &watching, error))
        return false;
    bt_summary_add_ranking(summary, "test", slowest, "seconds", NULL);
    add_verdicts(summary, records);
    return true;
}
