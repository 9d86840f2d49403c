#include "store/copied_parts.h"

#include "base/text.h"
#include "formats/json_read.h"
#include "store/internal.h"
#include "store/job_names.h"
#include "store/scope.h"
#include "store/step_rows.h"
#include "store/steps.h"

/* BT_COPY_PREFIX as a pattern, since braces have a meaning in our SQL. */
#define IS_COPY "coalesce(p.details, '') LIKE '_\"copy\":%'"

typedef struct {
    int64_t start_ms, end_ms;
} Run;

bool bt_part_is_copy(const BtPart *part)
{
    return g_str_has_prefix(bt_or(part->details, ""), BT_COPY_PREFIX);
}

static Run run_of(const char *details)
{
    g_autoptr(json_t) tree = bt_json_parse_own(details);
    double start_ms = json_number_value(json_object_get(tree, "run_start_ms"));
    double end_ms = json_number_value(json_object_get(tree, "run_end_ms"));

    return (Run){llround(CLAMP(start_ms, 0, BT_MAX_TIME_MS)),
                 llround(CLAMP(end_ms, 0, BT_MAX_TIME_MS))};
}

/* A run's times are whole seconds, and the next may start in the second in which it ends. */
static bool is_during(Run run, int64_t start_ms, int64_t end_ms)
{
    return !bt_known(end_ms) || (end_ms >= run.start_ms && end_ms < run.end_ms + 1000) ||
           (end_ms > run.start_ms && start_ms < run.end_ms);
}

#define BUILDS "FROM builds b JOIN jobs j ON j.id = b.job_id"

#define RUN_COLUMNS                                                                                \
    "SELECT b.id, b.start_ms, b.end_ms,"                                                           \
    " (SELECT max(p.details) FROM parts p WHERE p.build_id = b.id AND " IS_COPY ") "

static bool have_one_source(const char *details, const char *other_details)
{
    g_autoptr(json_t) one = bt_json_parse_own(details);
    g_autoptr(json_t) other = bt_json_parse_own(other_details);

    return bt_equal(bt_json_text(one, "source_id"), bt_json_text(other, "source_id"));
}

/* `sql` selects RUN_COLUMNS of builds b of jobs j. Several runs may have one stamp, so this is the
 * build with copies of the same one, or else the nearest in time that has no copies. */
static int64_t find_run(BtDb *db, BtSql *sql, const char *stamp, const BtPart *copy)
{
    Run run = run_of(copy->details);

    bt_job_names_add_given(sql, copy->site, copy->name);
    bt_sql_add(sql, " AND b.stamp = ? ORDER BY b.id", bt_text(stamp));
    g_autoptr(BtRows) rows = bt_db_query_sql(db, sql);
    int64_t found = BT_UNKNOWN, least_ms = INT64_MAX;

    while (bt_rows_next(rows)) {
        int64_t id = bt_rows_int(rows);
        int64_t start_ms = bt_rows_int(rows);
        int64_t end_ms = bt_rows_int(rows);
        const char *copied = bt_rows_text(rows);
        int64_t apart_ms =
            ABS(start_ms - run.start_ms) + (bt_known(end_ms) ? ABS(end_ms - run.end_ms) : 0);

        if (copied && have_one_source(copied, copy->details))
            return id;
        if (!copied && is_during(run, start_ms, end_ms) && apart_ms <= least_ms) {
            found = id;
            least_ms = apart_ms;
        }
    }
    return found;
}

int64_t bt_copied_parts_find_build(BtDb *db, int64_t job_id, const char *stamp, const BtPart *part)
{
    bool is_copy = bt_part_is_copy(part);
    g_autoptr(BtSql) sql = bt_sql_new(is_copy ? RUN_COLUMNS BUILDS
                                              : "SELECT b.id, p.details " BUILDS
                                                " {CROSS JOIN parts p ON p.build_id = b.id}");

    bt_sql_add(sql, " WHERE b.job_id = ?", bt_int(job_id));
    if (is_copy)
        return find_run(db, sql, stamp, part);
    bt_job_names_add_given(sql, part->site, part->name);
    bt_sql_add(sql, " AND b.stamp = ? AND " IS_COPY " ORDER BY b.id DESC", bt_text(stamp));
    g_autoptr(BtRows) rows = bt_db_query_sql(db, sql);
    while (bt_rows_next(rows)) {
        int64_t id = bt_rows_int(rows);

        if (is_during(run_of(bt_rows_text(rows)), part->start_ms, part->end_ms))
            return id;
    }
    return BT_UNKNOWN;
}

bool bt_copied_parts_has(BtDb *db, int64_t build_id, const BtPart *copy)
{
    return bt_known(
        bt_db_query_int(db,
                        "SELECT 1 FROM parts p WHERE build_id = $1 AND (digest = $2"
                        " OR (kind IN ($3, 'timings') AND NOT " IS_COPY "))",
                        BT_VALUES(bt_int(build_id), bt_blob(&copy->digest, sizeof copy->digest),
                                  bt_text(copy->kind))));
}

BtReceipt bt_copied_parts_probe(BtStore *store, const BtPart *copy)
{
    BtDb *db = store->db;
    g_autoptr(BtSql) sql = bt_sql_new(
        RUN_COLUMNS
        "FROM projects p"
        " {CROSS JOIN jobs j ON j.project_id = p.id} {CROSS JOIN builds b ON b.job_id = j.id}");

    bt_sql_add(sql, " WHERE p.name = ?", bt_name_column(db, "project's name", copy->project));
    bt_scope_add(store, sql);
    int64_t id = find_run(db, sql, copy->stamp, copy);
    return bt_known(id) ? (BtReceipt){id, bt_copied_parts_has(db, id, copy)} : (BtReceipt){0};
}

/* The steps that other inputs have added to those of the copies. */
typedef struct {
    BtStage *stage;
    GArray *positions;
} Kept;

static bool keep_command(void *context, const BtCommand *command)
{
    Kept *kept = context;

    if (bt_known(command->sources) || bt_equal(command->kind, "configure") ||
        bt_equal(command->kind, "generate")) {
        bt_stage_command(kept->stage, command);
        g_array_append_val(kept->positions, command->position);
    }
    return true;
}

static bool keep_test(void *context, const BtTest *test)
{
    Kept *kept = context;

    if (bt_known(test->sources)) {
        bt_stage_test(kept->stage, test);
        g_array_index(kept->stage->tests, BtStagedTest, kept->positions->len).output_blob =
            test->output_blob;
        g_array_append_val(kept->positions, test->position);
    }
    return true;
}

/* The files of the kept steps follow them to their new positions, and the others go. */
static void keep_files(BtDb *db, int64_t build_id, BtStepKind kind, const GArray *positions)
{
    for (guint i = 0, next = 0; i <= positions->len; i++) {
        int64_t from = i < positions->len ? g_array_index(positions, int64_t, i) : INT32_MAX;

        bt_db_run(db,
                  "DELETE FROM files WHERE build_id = $1 AND owner_kind = $2"
                  " AND owner_position >= $3 AND owner_position < $4",
                  BT_VALUES(bt_int(build_id), bt_int(kind), bt_int(next), bt_int(from)));
        bt_db_run(db,
                  "UPDATE files SET owner_position = $3 WHERE build_id = $1 AND owner_kind = $2"
                  " AND owner_position = $4",
                  BT_VALUES(bt_int(build_id), bt_int(kind), bt_int(i), bt_int(from)));
        next = (guint)from + 1;
    }
}

/* Inside a transaction errors are sticky, and the caller reports them. */
static void delete_steps(BtStore *store, BtBuild *build, BtStepKind kind)
{
    BtDb *db = store->db;
    g_autoptr(BtStage) stage = bt_stage_new();
    g_autoptr(GArray) positions = g_array_new(false, false, sizeof(int64_t));
    Kept kept = {stage, positions};
    BtValues id = BT_VALUES(bt_int(build->id));

    bt_stage_folders(stage, build->source_dir, build->binary_dir);
    if (kind == BT_STEP_TEST) {
        bt_store_each_test(store, build, keep_test, &kept, NULL);
        bt_db_run(db, "DELETE FROM tests WHERE build_id = $1", id);
        build->tests = build->tests_failed = build->tests_not_run = 0;
    } else {
        bt_store_each_command(store, build, 0, keep_command, &kept, NULL);
        bt_db_run(db, "DELETE FROM commands WHERE build_id = $1", id);
        bt_db_run(db, "DELETE FROM targets WHERE build_id = $1", id);
        bt_db_run(db, "DELETE FROM diagnostics WHERE build_id = $1", id);
        build->commands = build->targets = build->errors = build->warnings = 0;
    }
    keep_files(db, build->id, kind, positions);
    bt_step_rows_write(db, build, stage, NULL);
}

void bt_copied_parts_replace(BtStore *store, BtBuild *build, const BtPart *part)
{
#define OUTDATED                                                                                   \
    " WHERE p.build_id = $1 AND p.kind = $2 AND " IS_COPY                                          \
    " AND substr(p.details, 1, length(CAST($3 AS TEXT))) <> $3"
    /* Copies of one version have the same prefix. */
    g_autofree char *version = bt_part_is_copy(part)
                                   ? g_strndup(part->details, strcspn(part->details, ","))
                                   : g_strdup("none");
    BtValues values = BT_VALUES(bt_int(build->id), bt_text(part->kind), bt_text(version));

    if (!bt_known(bt_db_query_int(store->db, "SELECT 1 FROM parts p" OUTDATED, values)))
        return;
    bt_db_run(store->db, "DELETE FROM parts AS p" OUTDATED, values);
    if (bt_equal(part->kind, "build"))
        delete_steps(store, build, BT_STEP_COMMAND);
    else if (bt_equal(part->kind, "test"))
        delete_steps(store, build, BT_STEP_TEST);
}
