#include "views/shard.h"

#include "base/each.h"
#include "model/processors.h"
#include "views/choice.h"
#include "views/shard/times.h"
#include "views/table.h"

#include <stdio.h>

enum { MOST_PARTS = 1000 };

static const BtParamSpec params[] = {
    {"parts", "N", "How many parts to split the tests into"},
    {"jobs", "N", "What each part gives `ctest -j`, which bounds the cost of PROCESSORS"},
    {NULL},
};

static const BtColumn columns[] = {
    {"part", BT_COLUMN_NUMBER, BT_BRIEF},
    {"name", BT_COLUMN_TEXT, BT_BRIEF | BT_MATCHED},
    {"seconds", BT_COLUMN_SECONDS, BT_BRIEF},
    {"processors", BT_COLUMN_NUMBER},
    {NULL},
};

bool bt_shard_options_read(BtShardOptions *options, const BtParams *given, GError **error)
{
    int64_t parts = 0, jobs = 0;

    if (!bt_params_get_int(given, "parts", 1, MOST_PARTS, &parts, error) ||
        !bt_params_get_int(given, "jobs", 1, BT_MAX_PROCESSORS, &jobs, error))
        return false;
    *options = (BtShardOptions){(guint)parts, (guint)jobs};
    return parts ||
           bt_fail(error, BT_ERROR_USAGE, "give `parts`: how many to split the tests into");
}

void bt_shard_add_rows(BtTable *table, const GArray *tests)
{
    BT_EACH (const BtShardTest, it, tests) {
        if (!bt_table_add(table, BT_VALUES(bt_int(it->part), bt_text(it->name),
                                           bt_real(it->seconds), bt_int(it->processors))))
            break;
    }
}

static bool run(const BtViewCall *call, GError **error)
{
    g_autoptr(GStringChunk) texts = g_string_chunk_new(BUFSIZ);
    BtShardOptions options;
    BtBuildFilter filter;

    if (!bt_shard_options_read(&options, call->params, error) ||
        !bt_choice_filter(call->params, &filter, error))
        return false;
    g_autoptr(GArray) tests = bt_recent_test_times(call->store, filter, texts, error);
    if (!tests)
        return false;
    bt_shard(tests, options.parts, options.jobs);
    bt_shard_add_rows(call->table, tests);
    if (tests->len == 0)
        bt_table_set_hint(call->table, "no build that matches has tests");
    return true;
}

const BtView bt_view_shard = {
    .name = "shard",
    .summary = "Split a job's tests into even parts, by their recent times",
    .examples = "buildtrend shard --name linux --parts 4\n"
                "buildtrend shard --name linux --parts 4 --tests tests.json --out parts",
    .params = params,
    .columns = columns,
    .run = run,
};
