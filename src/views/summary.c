#include "base/number.h"
#include "base/text.h"
#include "model/elapsed.h"
#include "store/steps.h"
#include "views/cells.h"
#include "views/choice.h"
#include "views/summary/facts.h"
#include "views/table.h"

enum { DEFAULT_TOP = 10 };

static const BtParamSpec params[] = {
    {"topic", "TOPIC", "Only this topic",
     BT_CHOICES("total", "chain", "idle", "parallelism", "target", "command", "memory", "output",
                "label", "type", "folder", "section", "header", "test", "timeout", "flaky"),
     true},
    {"top", "N", "How many rows each ranking has (default: 10; 0 for all)"},
    {"memory", "GIB", "The machine's memory, for a safe -j (default: as recorded)"},
    {NULL},
};

static const BtColumn columns[] = {
    {"topic", BT_COLUMN_TEXT, BT_BRIEF},
    {"key", BT_COLUMN_TEXT, BT_BRIEF | BT_MATCHED},
    {"value", BT_COLUMN_NUMBER},
    {"unit", BT_COLUMN_TEXT},
    {"amount", BT_COLUMN_TEXT, BT_BRIEF},
    {"note", BT_COLUMN_TEXT, BT_BRIEF},
    {NULL},
};

static bool take_section(void *runs, G_GNUC_UNUSED int64_t build_id, const BtSection *section)
{
    BtSection run = {g_strdup(section->key), .start_ms = section->start_ms,
                     .seconds = section->seconds};

    g_array_append_val(runs, run);
    return true;
}

static int by_start(const void *a, const void *b)
{
    return BT_COMPARE(((const BtSection *)a)->start_ms, ((const BtSection *)b)->start_ms);
}

static bool rank_sections(BtRanking *ranking, BtStore *store, const BtBuild *build, GError **error)
{
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(BtSection));
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(bt_text_hash, g_str_equal, g_free, g_free);
    bool ok =
        bt_store_each_section(store, &(BtBuildFilter){.id = build->id}, take_section, runs, error);

    g_array_sort(runs, by_start);
    for (guint i = 0; i < runs->len; i++) {
        const BtSection *run = &g_array_index(runs, BtSection, i);
        g_autofree char *key = (char *)run->key;
        BtElapsed *elapsed = g_hash_table_lookup(by_key, key);

        if (!elapsed)
            g_hash_table_insert(by_key, g_strdup(key), elapsed = g_new0(BtElapsed, 1));
        bt_ranking_add(ranking, key, bt_elapsed_add(elapsed, run->start_ms, run->seconds), NULL);
    }
    return ok;
}

static bool take_header(void *ranking, const BtHeader *header)
{
    if (header->kind == BT_STEP_HEADER)
        bt_ranking_add(ranking, header->key, header->seconds, NULL);
    return true;
}

static bool wants_what_pruning_keeps(const BtViewCall *call)
{
    for (const char *const *topic = BT_CHOICES("total", "target", "label", "type", "section");
         *topic; topic++) {
        if (bt_is_wanted(bt_params_get_all(call->params, "topic"), *topic))
            return true;
    }
    return false;
}

static bool run(const BtViewCall *call, GError **error)
{
    g_autoptr(BtBuild) build = bt_choose_build(call, error);
    g_autoptr(BtRanking) sections = bt_ranking_new();
    g_autoptr(BtRanking) headers = bt_ranking_new();
    int64_t top = DEFAULT_TOP;

    if (!build || !bt_params_get_int(call->params, "top", 0, G_MAXINT, &top, error))
        return false;
    const char *pruned =
        build->pruned ? "this build was pruned: only its sections and targets are left" : NULL;
    if (pruned && !wants_what_pruning_keeps(call))
        return bt_fail(error, BT_ERROR_NOT_FOUND, "%s", pruned);

    const BtSummary summary = {call, build, top ? (guint)top : G_MAXUINT,
                               bt_table_is_for_people(call->table) &&
                                   !bt_params_is_set(call->params, "topic")};
    bt_summary_add(&summary, "total", "whole build", build->seconds, "seconds", pruned);
    if (!bt_summarise_commands(&summary, error) ||
        !rank_sections(sections, call->store, build, error) ||
        !bt_store_each_header(call->store, build, take_header, headers, error))
        return false;
    bt_summary_add_ranking(&summary, "section", sections, "seconds", NULL);
    bt_summary_add_ranking(&summary, "header", headers, "seconds", NULL);
    return bt_summarise_tests(&summary, error);
}

const BtView bt_view_summary = {
    .name = "summary",
    .summary = "Say where a build's time and memory went",
    .examples = "buildtrend summary --name gcc_13\n"
                "buildtrend summary --topic command --top 0 --format csv\n"
                "buildtrend summary --topic total --memory 64",
    .params = params,
    .columns = columns,
    .run = run,
};
