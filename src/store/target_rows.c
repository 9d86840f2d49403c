#include "store/target_rows.h"

#include "base/text.h"
#include "store/command_template.h"
#include "store/metric.h"

/* The values of a statement that come before the metrics. */
enum { OWN_VALUES = 7 };

static int64_t known_or(int64_t value, int64_t fallback)
{
    return bt_known(value) ? value : fallback;
}

static const char *cmake_type(const BtStagedTarget *target)
{
    return bt_command_template_unpack(target->row.command_template->packed).field[BT_TEMPLATE_ROLE];
}

/* An object library links nothing: its objects are its product. */
static int64_t target_size(const BtStagedTarget *target)
{
    bool is_object = bt_equal(bt_target_type(cmake_type(target)), "object");

    return known_or(is_object ? target->compiled_size : target->linked_size, target->stated_size);
}

static BtValues fill_row(BtValue *row, const BtBuild *build, const BtStagedTarget *target)
{
    const BtValue own[OWN_VALUES] = {
        bt_int(build->id),           bt_int(target->row.step->id),
        bt_int(target->commands),    bt_int(target->row.command_template->id),
        bt_int(target_size(target)), bt_int(target->failed),
        bt_int(target->row.position)};

    for (int i = 0; i < OWN_VALUES; i++)
        row[i] = own[i];
    for (int i = 0; i < BT_COMMAND_METRICS; i++)
        row[OWN_VALUES + i] = bt_int(known_or(target->metrics[i], target->stated[i]));
    return (BtValues){row, OWN_VALUES + BT_COMMAND_METRICS};
}

/* Adds to the row of a target that an earlier part built some of; $7 is 1 if its type is given,
 * and 2 with labels. What is stated for a target with no commands is never added to what its
 * commands took. */
static GString *statement_to_extend(void)
{
    GString *sql =
        g_string_new("UPDATE targets SET commands = commands + $3,"
                     " form_id = CASE WHEN $7 = 2 OR $7 = 1 AND (SELECT nullif(f.labels, '') FROM "
                     "builds b, forms f"
                     "  WHERE b.id = $1 AND f.job_id = b.job_id AND f.id = targets.form_id) IS NULL"
                     "  THEN $4 ELSE form_id END, size = coalesce($5, size),"
                     " failed = CASE WHEN failed = 0 THEN $6 ELSE 1 END");

    for (int i = 0; i < BT_COMMAND_METRICS; i++) {
        const char *old = bt_metrics[i].column;
        int n = OWN_VALUES + i + 1;

        if (bt_metrics[i].sum == BT_SUM_MAX)
            g_string_append_printf(sql,
                                   ", %s = CASE WHEN %s IS NULL OR %s < $%d THEN $%d ELSE %s END",
                                   old, old, old, n, n, old);
        else
            g_string_append_printf(sql,
                                   ", %s = CASE WHEN commands = 0 THEN coalesce($%d, %s)"
                                   " WHEN $3 = 0 THEN coalesce(%s, $%d)"
                                   " ELSE coalesce(%s + $%d, %s, $%d) END",
                                   old, n, old, old, n, old, n, old, n);
    }
    return g_string_append(sql, " WHERE build_id = $1 AND step_id = $2 RETURNING position");
}

/* False if the build has no such target. */
static bool extend(BtDb *db, const GString *sql, const BtBuild *build, const BtStagedTarget *target)
{
    BtValue row[OWN_VALUES + BT_COMMAND_METRICS];
    BtValues values = fill_row(row, build, target);
    bool has_labels = bt_nonempty(
        bt_command_template_unpack(target->row.command_template->packed).field[BT_TEMPLATE_LABELS]);

    row[OWN_VALUES - 1] = bt_int(cmake_type(target) ? 1 + has_labels : 0);
    return bt_known(bt_db_query_int(db, sql->str, values));
}

void bt_target_rows_write(BtDb *db, BtBuild *build, const BtStage *stage)
{
    g_autoptr(GArray) targets = g_array_new(false, false, sizeof(BtStagedTarget));
    g_autoptr(GString) extension = build->targets > 0 ? statement_to_extend() : NULL;

    for (guint i = 0; i < stage->targets->len; i++) {
        BtStagedTarget target = g_array_index(stage->targets, BtStagedTarget, i);

        if (!extension || !extend(db, extension, build, &target)) {
            target.row.position = (guint)build->targets++;
            g_array_append_val(targets, target);
        }
    }
    bt_staged_sort_by_step(targets);

    g_autofree char *metrics = bt_metric_columns("");
    g_autofree char *into = g_strdup_printf(
        "targets(build_id, step_id, commands, form_id, size, failed, position, %s)", metrics);
    g_autoptr(BtLoad) load = bt_db_load(db, into);
    BtValue row[OWN_VALUES + BT_COMMAND_METRICS];
    for (guint i = 0; i < targets->len; i++)
        bt_load_row(load, fill_row(row, build, &g_array_index(targets, BtStagedTarget, i)));
}
