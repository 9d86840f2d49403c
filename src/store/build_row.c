#include "store/build_row.h"

typedef enum { INTEGER, REAL, FLAG, TEXT } FieldType;

#define FIELD(column, member, type)                                                                \
    {                                                                                              \
        column, offsetof(BtBuild, member), type                                                    \
    }
#define SAME(member, type) FIELD(#member, member, type)

static const struct {
    const char *column;
    size_t offset;
    FieldType type;
} fields[] = {
    SAME(job_id, INTEGER),
    SAME(stamp, TEXT),
    FIELD("group_name", group, TEXT),
    FIELD("sha", commit, TEXT),
    SAME(branch, TEXT),
    SAME(was_default, FLAG),
    SAME(start_ms, INTEGER),
    SAME(end_ms, INTEGER),
    SAME(nominal_ms, INTEGER),
    SAME(received_ms, INTEGER),
    SAME(origin_ms, INTEGER),
    SAME(seconds, REAL),
    SAME(queue_seconds, REAL),
    SAME(exit_code, INTEGER),
    SAME(failed, FLAG),
    SAME(finished, FLAG),
    SAME(pruned, FLAG),
    SAME(errors, INTEGER),
    SAME(warnings, INTEGER),
    SAME(sections, INTEGER),
    SAME(targets, INTEGER),
    SAME(commands, INTEGER),
    SAME(tests, INTEGER),
    SAME(tests_failed, INTEGER),
    SAME(tests_not_run, INTEGER),
    SAME(spec, TEXT),
    SAME(pipeline_id, TEXT),
    SAME(url, TEXT),
    SAME(runner, TEXT),
    SAME(host, TEXT),
    SAME(source_dir, TEXT),
    SAME(binary_dir, TEXT),
};

enum { FIELD_COUNT = G_N_ELEMENTS(fields) };

typedef struct {
    char *select, *insert, *update;
} Statements;

static void *write_statements(G_GNUC_UNUSED void *unused)
{
    static Statements sql;
    g_autoptr(GString) selected = g_string_new(NULL);
    g_autoptr(GString) columns = g_string_new(NULL);
    g_autoptr(GString) values = g_string_new(NULL);

    for (int i = 0; i < FIELD_COUNT; i++) {
        g_string_append_printf(selected, ", b.%s", fields[i].column);
        g_string_append_printf(columns, "%s%s", i ? ", " : "", fields[i].column);
        g_string_append_printf(values, "%s$%d", i ? ", " : "", i + 1);
    }
    sql.select =
        g_strdup_printf("SELECT b.id, p.name, j.site, j.name, c.subject,"
                        " CASE WHEN " BT_SQL_LOST_RECORDS " THEN 1 ELSE 0 END%s FROM builds b"
                        " JOIN jobs j ON j.id = b.job_id"
                        " JOIN projects p ON p.id = j.project_id"
                        " {LEFT JOIN commits c ON c.project_id = p.id AND c.sha = b.sha}"
                        " WHERE 1 = 1",
                        selected->str);
    sql.insert = g_strdup_printf("INSERT INTO builds (%s) VALUES (%s)", columns->str, values->str);
    sql.update = g_strdup_printf("UPDATE builds SET (%s) = (%s) WHERE id = $%d", columns->str,
                                 values->str, FIELD_COUNT + 1);
    return &sql;
}

static const Statements *statements(void)
{
    static GOnce once = G_ONCE_INIT;

    return g_once(&once, write_statements, NULL);
}

BtSql *bt_build_row_select(void)
{
    return bt_sql_new(statements()->select);
}

BtBuild *bt_build_row_read(BtRows *rows)
{
    BtBuild *build = g_new0(BtBuild, 1);

    build->id = bt_rows_int(rows);
    build->project = bt_rows_copy(rows);
    build->site = bt_rows_copy(rows);
    build->name = bt_rows_copy(rows);
    build->subject = bt_rows_copy(rows);
    build->lost_records = bt_rows_bool(rows);
    for (int i = 0; i < FIELD_COUNT; i++) {
        void *member = (char *)build + fields[i].offset;
        if (fields[i].type == INTEGER)
            *(int64_t *)member = bt_rows_int(rows);
        else if (fields[i].type == REAL)
            *(double *)member = bt_rows_real(rows);
        else if (fields[i].type == FLAG)
            *(bool *)member = bt_rows_bool(rows);
        else
            *(char **)member = bt_rows_copy(rows);
    }
    return build;
}

void bt_build_row_save(BtDb *db, BtBuild *build)
{
    BtValue values[FIELD_COUNT + 1] = {[FIELD_COUNT] = bt_int(build->id)};

    for (int i = 0; i < FIELD_COUNT; i++) {
        const void *member = (char *)build + fields[i].offset;
        if (fields[i].type == INTEGER)
            values[i] = bt_int(*(const int64_t *)member);
        else if (fields[i].type == REAL)
            values[i] = bt_real(*(const double *)member);
        else if (fields[i].type == FLAG)
            values[i] = bt_int(*(const bool *)member);
        else
            values[i] = bt_text(*(char *const *)member);
    }
    if (build->id)
        bt_db_run(db, statements()->update, (BtValues){values, FIELD_COUNT + 1});
    else
        build->id = bt_db_insert(db, statements()->insert, (BtValues){values, FIELD_COUNT});
}

void bt_build_row_save_totals(BtDb *db, const BtBuild *build)
{
    bt_db_run(db,
              "UPDATE builds SET (seconds, failed, errors, warnings, sections, targets, commands,"
              " tests, tests_failed, tests_not_run) = ($2, $3, $4, $5, $6, $7, $8, $9, $10, $11)"
              " WHERE id = $1",
              BT_VALUES(bt_int(build->id), bt_real(build->seconds), bt_int(build->failed),
                        bt_int(build->errors), bt_int(build->warnings), bt_int(build->sections),
                        bt_int(build->targets), bt_int(build->commands), bt_int(build->tests),
                        bt_int(build->tests_failed), bt_int(build->tests_not_run)));
}
