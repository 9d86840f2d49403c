#include "views/shard/times.h"

#include "analysis/stats.h"
#include "base/each.h"
#include "base/text.h"
#include "model/processors.h"
#include "store/steps.h"
#include "views/shard/builds.h"

#define NEARLY_ALL 0.75
enum { SAMPLES = 5, WHOLE_RUNS_UNTIL_GONE = 2 };

typedef struct {
    const char *name;
    double seconds[BT_TEST_FAILED + 1][SAMPLES]; /* by status, newest first */
    guint samples[BT_TEST_FAILED + 1];
    guint processors;
    guint newest, oldest; /* of the commits that have it, counted from 1 for the newest */
    bool disabled;
} Record;

typedef struct {
    GHashTable *records; /* by key */
    GStringChunk *texts;
    guint commit, tests; /* the one being read, and how many it has */
} Reading;

static bool read_test(void *context, const BtTest *test)
{
    Reading *reading = context;
    Record *record = g_hash_table_lookup(reading->records, test->key);

    if (bt_test_is_benchmark(test))
        return true;
    if (!record) {
        record = g_new(Record, 1);
        *record = (Record){
            g_string_chunk_insert_const(reading->texts, test->name), .newest = reading->commit,
            .disabled = test->status == BT_TEST_NOT_RUN && bt_equal(test->details, "Disabled")};
        g_hash_table_insert(reading->records, g_strdup(test->key), record);
    }
    reading->tests += record->oldest != reading->commit;
    record->oldest = reading->commit;
    if (test->status == BT_TEST_NOT_RUN || isnan(test->seconds))
        return true;
    if (!record->processors)
        record->processors = bt_test_processors(test);
    if (record->samples[test->status] < SAMPLES)
        record->seconds[test->status][record->samples[test->status]++] = test->seconds;
    return true;
}

/* A failure may end early or hang, so it counts only for a test that never passed. */
static double usual_seconds(const Record *record)
{
    BtTestStatus status = record->samples[BT_TEST_PASSED] ? BT_TEST_PASSED : BT_TEST_FAILED;

    return record->disabled ? NAN : bt_median(record->seconds[status], record->samples[status]);
}

/* One commit that lacks a test may have had only some of its parts run. */
static guint last_commit_that_counts(const GArray *counts, guint tests)
{
    guint whole = 0, commit = 0;

    while (commit < counts->len && whole < WHOLE_RUNS_UNTIL_GONE)
        whole += g_array_index(counts, guint, commit++) >= NEARLY_ALL * tests;
    return commit;
}

static int by_name_and_time(const void *a, const void *b)
{
    const BtShardTest *left = a, *right = b;
    int order = strcmp(left->name, right->name);

    return order ? order : BT_COMPARE(fmax(left->seconds, 0), fmax(right->seconds, 0));
}

/* CTest chooses tests by name, so those of one name in several folders run together. */
static void merge_same_name(GArray *tests)
{
    guint kept = 0;

    g_array_sort(tests, by_name_and_time);
    BT_EACH (const BtShardTest, test, tests) {
        BtShardTest *last = kept ? &g_array_index(tests, BtShardTest, kept - 1) : NULL;
        if (!last || last->name != test->name) {
            g_array_index(tests, BtShardTest, kept++) = *test;
        } else if (!test->skipped) {
            last->seconds = fmax(last->seconds, 0) + test->seconds;
            last->processors = MAX(last->processors, test->processors);
            last->skipped = false;
        }
    }
    g_array_set_size(tests, kept);
}

GArray *bt_recent_test_times(BtStore *store, BtBuildFilter filter, GStringChunk *texts,
                             GError **error)
{
    g_autoptr(GPtrArray) commits = bt_recent_test_builds(store, filter, error);
    g_autoptr(GHashTable) records = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GArray) counts = g_array_new(false, false, sizeof(guint));
    Reading reading = {records, texts};

    if (!commits)
        return NULL;
    BT_EACH_POINTER (const GPtrArray, builds, commits) {
        reading.commit++;
        reading.tests = 0;
        BT_EACH_POINTER (const BtBuild, build, builds) {
            if (!bt_store_each_test(store, build, read_test, &reading, error))
                return NULL;
        }
        g_array_append_val(counts, reading.tests);
    }

    guint last = last_commit_that_counts(counts, g_hash_table_size(records));
    GArray *tests = bt_shard_tests_new();
    GHashTableIter each;
    void *value;
    for (g_hash_table_iter_init(&each, records); g_hash_table_iter_next(&each, NULL, &value);) {
        const Record *record = value;
        BtShardTest test = {record->name, usual_seconds(record), MAX(record->processors, 1)};
        test.skipped = isnan(test.seconds);
        if (record->newest <= last)
            g_array_append_val(tests, test);
    }
    merge_same_name(tests);
    return tests;
}
