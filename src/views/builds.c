#include "store/evidence_summary.h"
#include "views/choice.h"
#include "views/table.h"

static const BtColumn columns[] = {
    {"id", BT_COLUMN_NUMBER, BT_BRIEF},
    {"project", BT_COLUMN_TEXT, BT_BRIEF},
    {"group", BT_COLUMN_TEXT, BT_BRIEF},
    {"site", BT_COLUMN_TEXT, BT_BRIEF | BT_MATCHED},
    {"name", BT_COLUMN_TEXT, BT_BRIEF | BT_MATCHED},
    {"start", BT_COLUMN_TIME, BT_BRIEF},
    {"commit", BT_COLUMN_COMMIT, BT_BRIEF},
    {"branch", BT_COLUMN_TEXT},
    {"status", BT_COLUMN_TEXT, BT_BRIEF},
    {"seconds", BT_COLUMN_SECONDS, BT_BRIEF},
    {"errors", BT_COLUMN_NUMBER},
    {"warnings", BT_COLUMN_NUMBER},
    {"sections", BT_COLUMN_NUMBER},
    {"targets", BT_COLUMN_NUMBER},
    {"commands", BT_COLUMN_NUMBER, BT_BRIEF},
    {"tests", BT_COLUMN_NUMBER, BT_BRIEF},
    {"tests_failed", BT_COLUMN_NUMBER},
    {"tests_not_run", BT_COLUMN_NUMBER},
    {"finished", BT_COLUMN_BOOLEAN},
    {"pruned", BT_COLUMN_BOOLEAN},
    {"exit_code", BT_COLUMN_NUMBER},
    {"stamp", BT_COLUMN_TEXT},
    {"subject", BT_COLUMN_TEXT},
    {"spec", BT_COLUMN_TEXT},
    {"pipeline_id", BT_COLUMN_TEXT},
    {"url", BT_COLUMN_TEXT},
    {"runner", BT_COLUMN_TEXT},
    {"queue_seconds", BT_COLUMN_SECONDS},
    {"host", BT_COLUMN_JSON, BT_ON_REQUEST},
    {"cache_hits", BT_COLUMN_NUMBER},
    {"cache_misses", BT_COLUMN_NUMBER},
    {"cache_hit_rate", BT_COLUMN_RATIO},
    {"compiler", BT_COLUMN_TEXT},
    {"cpu_model", BT_COLUMN_TEXT},
    {"cores", BT_COLUMN_NUMBER},
    {"job_slots", BT_COLUMN_NUMBER},
    {NULL},
};

static bool add_build(BtTable *table, const BtBuild *it, GHashTable *summaries)
{
    const BtEvidenceSummary none = {
        .cache_hits = BT_UNKNOWN, .cache_misses = BT_UNKNOWN, .machine = BT_MACHINE_UNKNOWN};
    const BtEvidenceSummary *found = g_hash_table_lookup(summaries, &it->id);
    const BtEvidenceSummary *summary = found ? found : &none;

    return bt_table_add(
        table, BT_VALUES(bt_int(it->id), bt_text(it->project), bt_text(it->group),
                         bt_text(it->site), bt_text(it->name), bt_int(it->start_ms),
                         bt_text(it->commit), bt_text(it->branch), bt_text(bt_build_status(it)),
                         bt_real(it->seconds), bt_int(it->errors), bt_int(it->warnings),
                         bt_int(it->sections), bt_int(it->targets), bt_int(it->commands),
                         bt_int(it->tests), bt_int(it->tests_failed), bt_int(it->tests_not_run),
                         bt_int(it->finished), bt_int(it->pruned), bt_int(it->exit_code),
                         bt_text(it->stamp), bt_text(it->subject), bt_text(it->spec),
                         bt_text(it->pipeline_id), bt_text(it->url), bt_text(it->runner),
                         bt_real(it->queue_seconds), bt_text(it->host), bt_int(summary->cache_hits),
                         bt_int(summary->cache_misses), bt_real(bt_cache_hit_rate(summary)),
                         bt_text(summary->compiler), bt_text(summary->machine.cpu_model),
                         bt_int(summary->machine.cores), bt_int(summary->machine.job_slots)));
}

static bool run(const BtViewCall *call, GError **error)
{
    BtBuildFilter filter;

    if (!bt_choice_filter(call->params, &filter, error))
        return false;
    /* The rows come newest first, so with no other order the limit is the store's too. */
    if (bt_params_get(call->params, "sort") || bt_params_get(call->params, "match"))
        filter.limit = bt_table_top(call->table, "start");
    else if (!bt_params_get_int(call->params, "limit", 0, INT64_MAX, &filter.limit, error))
        return false;

    g_autoptr(GPtrArray) builds = bt_store_find_builds(call->store, &filter, error);
    g_autoptr(GHashTable) summaries =
        builds ? bt_store_find_evidence_summaries(call->store, builds, error) : NULL;
    for (guint i = 0;
         summaries && i < builds->len && add_build(call->table, builds->pdata[i], summaries);)
        i++;
    return summaries != NULL;
}

const BtView bt_view_builds = {
    .name = "builds",
    .summary = "List the builds that match, newest first",
    .examples = "buildtrend builds --limit 10\n"
                "buildtrend builds --group Nightly --start 2026-03-10 --format csv",
    .columns = columns,
    .run = run,
};
