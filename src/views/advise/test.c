/* A long test that starts late. */
#include "views/advise/advice.h"

#include "analysis/schedule/late_tests.h"
#include "base/each.h"
#include "model/processors.h"
#include "report/test_advice.h"
#include "store/steps.h"

#include <stdio.h>

typedef struct {
    GArray *runs;
    GStringChunk *names;
    int64_t origin_ms;
    double longest;
    bool lacks_starts;
} Reading;

static bool read_test(void *context, const BtTest *test)
{
    Reading *reading = context;

    if (test->status == BT_TEST_NOT_RUN || isnan(test->seconds) || bt_test_is_benchmark(test))
        return true;
    reading->longest = fmax(reading->longest, test->seconds);
    reading->lacks_starts |= !bt_known(test->start_ms);
    if (!bt_known(test->start_ms))
        return true;
    if (reading->runs->len == 0)
        reading->origin_ms = test->start_ms;
    BtTestRun run = {g_string_chunk_insert(reading->names, test->name),
                     (double)(test->start_ms - reading->origin_ms) / 1000, test->seconds,
                     bt_test_processors(test), test->status == BT_TEST_PASSED};
    g_array_append_val(reading->runs, run);
    return true;
}

bool bt_advise_tests(BtAdviser *adviser, GError **error)
{
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(BtTestRun));
    g_autoptr(GStringChunk) names = g_string_chunk_new(BUFSIZ);
    Reading reading = {runs, names};

    if (adviser->build->tests < 2)
        return true;
    if (!bt_store_each_test(adviser->store, adviser->build, read_test, &reading, error))
        return false;
    if (reading.lacks_starts) {
        if (reading.longest >= adviser->least_seconds)
            bt_adviser_note_missing(adviser,
                                    "Advice on tests needs their start times, which CTest 4 "
                                    "puts into Test.xml.");
        return true;
    }
    g_autoptr(GArray) found = bt_find_late_tests(runs);
    BT_EACH (const BtLateTests, late, found) {
        g_autofree char *explanation = bt_describe_test_advice(late, reading.longest);
        bt_adviser_add(adviser, (BtAdvice){.kind = "test",
                                           .key = late->tests[0].name,
                                           .saves_seconds = late->saves_seconds,
                                           .explanation = explanation});
    }
    return true;
}
