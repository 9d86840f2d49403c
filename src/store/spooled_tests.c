#include "store/spooled_tests.h"

#include "formats/stream/layout.h"

enum { BATCH_BYTES = 24 << 20 };
/* Each batch reads all of the job's keys, so batches grow where there would be too many. */
enum { MOST_BATCHES = 16 };

void bt_spooled_tests_add(BtStage *stage, const BtTest *test)
{
    if (stage->test_bytes < BATCH_BYTES) {
        bt_stage_test(stage, test);
        return;
    }
    if (!stage->spooled_tests)
        stage->spooled_tests = bt_spool_new();
    if (!stage->failure)
        bt_stream_spool(stage->spooled_tests, BT_RECORD_TEST, test, &stage->failure);
}

BtStage *bt_spooled_tests_next(BtDb *db, const BtStage *stage, int64_t *offset)
{
    int64_t size = stage->spooled_tests ? bt_spool_size(stage->spooled_tests) : 0;
    int64_t least_end = *offset + size / MOST_BATCHES;

    if (bt_db_failed(db) || (*offset == size && !stage->failure))
        return NULL;

    g_autoptr(GError) failure = stage->failure ? g_error_copy(stage->failure) : NULL;
    g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(BtStage) batch = bt_stage_new();
    while (!failure && *offset < size && (batch->test_bytes < BATCH_BYTES || *offset < least_end)) {
        const BtTest *test =
            bt_stream_unspool(stage->spooled_tests, offset, BT_RECORD_TEST, memory, &failure);
        if (test)
            bt_stage_test(batch, test);
        g_ptr_array_set_size(memory, 0);
    }
    if (failure)
        bt_db_fail(db, failure->code, "%s", failure->message);
    return failure ? NULL : g_steal_pointer(&batch);
}
