#include "views/metric.h"

#include "base/text.h"
#include "store/job_metrics.h"
#include "views/table.h"

#include <stdlib.h>

enum { MOST_NAMED = 30 };

static bool find_metrics(const BtMetricSearch *search, const char *only, GHashTable *names,
                         GError **error)
{
    for (guint i = 0; i < search->jobs->len && !(only && g_hash_table_size(names)); i++) {
        for (int kind = 0; kind < BT_STEP_KINDS; kind++) {
            const BtJob *job = search->jobs->pdata[i];
            bool measured =
                kind == BT_STEP_TEST || (kind == BT_STEP_COMMAND && search->reads_commands);
            if (!bt_is_wanted(search->steps, bt_step_kind_names[kind]))
                continue;
            if (!bt_store_find_filled_columns(search->call->store, job, (BtStepKind)kind, only,
                                              names, error) ||
                (measured && !bt_store_find_measurements(search->call->store, job, (BtStepKind)kind,
                                                         only, names, error)))
                return false;
        }
    }
    return true;
}

static void append_choice(GString *out, GHashTable *names, const char *wanted)
{
    guint count;
    g_autofree const char **all = (const char **)g_hash_table_get_keys_as_array(names, &count);

    qsort(all, count, sizeof *all, bt_compare_texts);
    for (guint i = 0; i < MIN(count, MOST_NAMED); i++)
        bt_append_printable(g_string_append(out, i ? ", " : "; choose from "), all[i]);
    if (count > MOST_NAMED)
        g_string_append_printf(out, " and %u more", count - MOST_NAMED);
    g_autofree char *suggestion = bt_text_suggestion(wanted, all, "");
    g_string_append(out, suggestion);
}

bool bt_verify_metric(const BtMetricSearch *search, const char *metric, GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) choice = g_string_new(NULL);
    const char *where = *search->steps ? " for such steps" : "";

    if (!metric || search->jobs->len == 0)
        return true;
    if (!find_metrics(search, metric, names, error))
        return false;
    if (g_hash_table_size(names) > 0)
        return true;
    BtMetricSearch wider = *search;
    wider.reads_commands = true;
    if (!find_metrics(&wider, metric, names, error))
        return false;
    if (g_hash_table_size(names) > 0)
        return bt_fail(error, BT_ERROR_NOT_FOUND,
                       "'%s' is a measurement of commands, which only trend follows", metric);
    if (!find_metrics(search, NULL, names, error))
        return false;
    append_choice(choice, names, metric);
    if (!bt_metric_find(metric))
        return bt_fail(error, BT_ERROR_NOT_FOUND, "no build has the metric '%s'%s%s", metric, where,
                       choice->str);
    bt_table_set_hint(search->call->table, "no recent build has recorded %s%s%s", metric, where,
                      choice->str);
    return true;
}
