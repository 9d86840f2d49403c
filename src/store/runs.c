#include "store/runs.h"

#include "base/each.h"
#include "base/text.h"
#include "store/build_row.h"
#include "store/internal.h"
#include "store/job_names.h"
#include "store/template.h"

#include <string.h>

enum { UPDATE, CONFIGURE, BUILD, TEST };
static const char *const stages[] = {"update", "configure", "build", "test", NULL};

typedef struct {
    int stage; /* -1 for a part that is none, such as notes */
    int64_t start_ms, end_ms;
    bool appends;
} Stage;

/* A run goes through its stages in order, and repeats one only to append to it, or at once. */
static bool are_of_two_runs(Stage stored, Stage given, bool finished)
{
    bool timed = bt_known(stored.start_ms) && bt_known(given.start_ms);
    bool is_late = timed && given.start_ms < stored.start_ms;
    Stage first = is_late ? given : stored, second = is_late ? stored : given;
    bool follows = timed && second.start_ms > first.start_ms;

    if (second.appends || first.stage < 0 || second.stage < 0 || second.stage > first.stage)
        return false;
    if (second.stage < first.stage)
        return follows;
    return finished ||
           (follows && (second.stage <= CONFIGURE ||
                        second.start_ms - MAX(first.end_ms, first.start_ms) > BT_LONGEST_PAUSE_MS));
}

static bool fits(BtDb *db, const BtBuild *build, const BtPart *part)
{
    Stage given = {bt_word_index(stages, part->kind), part->start_ms, part->end_ms,
                   part->merge == BT_MERGE_APPEND};
    g_autofree char *subprojects = bt_template_from_list(part->subprojects);
    g_autoptr(BtRows) rows = bt_db_query(db,
                                         "SELECT kind, start_ms, end_ms, appends, subprojects"
                                         " FROM parts WHERE build_id = $1 ORDER BY position",
                                         BT_VALUES(bt_int(build->id)));
    bool finished = build->finished;

    for (bool is_first = true; bt_rows_next(rows); is_first = false) {
        const char *kind = bt_rows_text(rows);
        Stage stored = {bt_word_index(stages, kind)};

        /* Its last part may arrive before all the others. */
        finished &= !(is_first && bt_equal(kind, "done"));
        stored.start_ms = bt_rows_int(rows);
        stored.end_ms = bt_rows_int(rows);
        stored.appends = bt_known(bt_rows_int(rows));
        /* Each subproject goes through the stages by itself. */
        if (bt_equal(bt_or(bt_rows_text(rows), ""), bt_or(subprojects, "")) &&
            are_of_two_runs(stored, given, finished))
            return false;
    }
    return true;
}

static GPtrArray *read_builds(BtDb *db, const BtSql *sql)
{
    GPtrArray *builds = g_ptr_array_new_with_free_func((GDestroyNotify)bt_build_free);
    g_autoptr(BtRows) rows = bt_db_query_sql(db, sql);

    while (bt_rows_next(rows))
        g_ptr_array_add(builds, bt_build_row_read(rows));
    return builds;
}

int64_t bt_runs_find_by_stage(BtDb *db, int64_t job_id, const char *stamp, const BtPart *part)
{
    g_autoptr(BtSql) sql = bt_build_row_select();
    int64_t best = BT_UNKNOWN, nearest_ms = INT64_MAX;

    bt_sql_add(sql, " AND b.job_id = ?", bt_int(job_id));
    bt_job_names_add_given(sql, part->site, part->name);
    bt_sql_add(sql, " AND b.stamp = ? ORDER BY b.id DESC", bt_text(stamp));
    g_autoptr(GPtrArray) builds = read_builds(db, sql);
    for (guint i = 0; i < builds->len; i++) {
        const BtBuild *build = builds->pdata[i];
        bool timed = bt_known(part->start_ms) && bt_known(build->end_ms);
        int64_t apart_ms = timed ? MAX(MAX(part->start_ms - build->end_ms, 0),
                                       build->start_ms - MAX(part->start_ms, part->end_ms))
                                 : 0;

        /* Tests that waited in a queue are not of a run that began after them. */
        if (timed && part->merge == BT_MERGE_APPEND && part->start_ms < build->start_ms)
            apart_ms += BT_MAX_TIME_MS;
        if (apart_ms < nearest_ms && fits(db, build, part)) {
            best = build->id;
            nearest_ms = apart_ms;
        }
    }
    return best;
}

enum {
    MOST_CANDIDATES = 8,
    RECORD_SLACK_MS = 2000,
    START_SLACK_MS = 500, /* Ninja's starts move when it rewrites its log */
};

/* What identifies one run of a command or a test: its times, or with no start its key and length.
 */
typedef struct {
    int64_t duration_ms, start_ms;
    guint key;
} Mark;

static void add_mark(GArray *marks, const char *key, int64_t start_ms, int64_t duration_ms)
{
    g_autofree char *bare = bt_known(start_ms) ? NULL : g_strndup(key, strcspn(key, "#("));
    Mark mark = {MAX(duration_ms, 0), start_ms, bare ? bt_text_hash(g_strchomp(bare)) | 1 : 0};

    g_array_append_val(marks, mark);
}

/* Whole milliseconds do not tell two runs of a benchmark apart. */
static void add_timed_mark(GArray *marks, const char *key, int64_t start_ms, double seconds)
{
    add_mark(marks, key, start_ms, bt_seconds_to_ms(seconds));
    if (!bt_known(start_ms) && seconds > 0 && seconds < 0.001)
        g_array_index(marks, Mark, marks->len - 1).key += 2 * (guint)llround(seconds * 1e12);
}

static int compare_marks(const void *a, const void *b)
{
    const Mark *left = a, *right = b;

    if (left->key != right->key)
        return BT_COMPARE(left->key, right->key);
    return left->duration_ms != right->duration_ms
               ? BT_COMPARE(left->duration_ms, right->duration_ms)
               : BT_COMPARE(left->start_ms, right->start_ms);
}

static GArray *marks_of_stage(const BtStage *stage)
{
    GArray *marks = g_array_new(false, false, sizeof(Mark));

    for (guint i = 0; i < stage->commands->len; i++) {
        const BtStagedCommand *it = &g_array_index(stage->commands, BtStagedCommand, i);
        add_mark(marks, it->row.step->key, it->row.start_ms, it->metrics[BT_COMMAND_DURATION]);
    }
    for (guint i = 0; i < stage->tests->len; i++) {
        const BtStagedTest *it = &g_array_index(stage->tests, BtStagedTest, i);
        add_timed_mark(marks, it->row.step->key, it->row.start_ms, it->seconds);
    }
    g_array_sort(marks, compare_marks);
    return marks;
}

#define MARKS_OF(table, kind, seconds)                                                             \
    "SELECT s.key, r.start_ms, " seconds " FROM " table " r {CROSS JOIN steps s"                   \
    " ON s.job_id = $2 AND s.kind = " kind " AND s.id = r.step_id} WHERE r.build_id = $1"

static GArray *marks_of_build(BtDb *db, const BtBuild *build)
{
    GArray *marks = g_array_new(false, false, sizeof(Mark));
    g_autoptr(BtRows) rows = bt_db_query(
        db,
        MARKS_OF(
            "commands", "$3",
            "CAST(r.duration_ms AS DOUBLE PRECISION) / 1000") " UNION ALL " MARKS_OF("tests", "$4",
                                                                                     "r.seconds"),
        BT_VALUES(bt_int(build->id), bt_int(build->job_id), bt_int(BT_STEP_COMMAND),
                  bt_int(BT_STEP_TEST)));

    while (bt_rows_next(rows)) {
        const char *key = bt_rows_text(rows);
        int64_t start_ms = bt_rows_start(rows, build->origin_ms);
        add_timed_mark(marks, key, start_ms, bt_rows_real(rows));
    }
    g_array_sort(marks, compare_marks);
    return marks;
}

typedef struct {
    guint count;
    int64_t last_ms, last_end_ms; /* the last start and end of those that have a start */
} Shared;

/* Adds the given marks that the build lacks to `others`. */
static Shared find_shared(const GArray *given, const GArray *stored, GArray *others)
{
    Shared shared = {0, BT_UNKNOWN, BT_UNKNOWN};

    for (guint i = 0, k = 0; i < given->len; i++) {
        Mark mark = g_array_index(given, Mark, i), low = mark, high = mark;

        if (bt_known(mark.start_ms)) {
            low.start_ms -= START_SLACK_MS;
            high.start_ms += START_SLACK_MS;
        }
        while (k < stored->len && compare_marks(&g_array_index(stored, Mark, k), &low) < 0)
            k++;
        if (k == stored->len || compare_marks(&g_array_index(stored, Mark, k), &high) > 0) {
            g_array_append_val(others, mark);
            continue;
        }
        k++;
        shared.count++;
        if (bt_known(mark.start_ms))
            shared.last_end_ms = MAX(shared.last_end_ms, mark.start_ms + mark.duration_ms);
        shared.last_ms = MAX(shared.last_ms, mark.start_ms);
    }
    return shared;
}

static bool may_be_same(const char *a, const char *b)
{
    return !bt_nonempty(a) || !bt_nonempty(b) || g_str_has_prefix(a, b) || g_str_has_prefix(b, a);
}

static bool is_same_commit(const BtBuild *build, const BtPart *part)
{
    return may_be_same(build->commit, part->revision.sha) &&
           bt_equal(bt_or(build->branch, part->branch), bt_or(part->branch, build->branch)) &&
           bt_equal(build->group, bt_or(part->group, "CI"));
}

/* Two sources time one command differently. It is one if it wrote the same file at the same time.
 */
static bool has_other_source(BtDb *db, const BtBuild *build, const BtStage *stage)
{
    g_autoptr(GHashTable) given = g_hash_table_new(bt_text_hash, g_str_equal);
    g_autoptr(BtRows) rows = bt_db_query(
        db,
        "SELECT s.key, r.start_ms, r.duration_ms, r.sources FROM commands r {CROSS JOIN steps s"
        " ON s.job_id = $2 AND s.kind = $3 AND s.id = r.step_id}"
        " WHERE r.build_id = $1 AND r.sources IS NOT NULL AND r.start_ms IS NOT NULL",
        BT_VALUES(bt_int(build->id), bt_int(build->job_id), bt_int(BT_STEP_COMMAND)));

    BT_EACH (BtStagedCommand, it, stage->commands) {
        if (bt_known(it->sources) && bt_known(it->row.start_ms))
            g_hash_table_insert(given, (char *)it->row.step->key, it);
    }
    while (bt_rows_next(rows)) {
        const BtStagedCommand *it = g_hash_table_lookup(given, bt_rows_text(rows));
        int64_t start_ms = bt_rows_start(rows, build->origin_ms);
        int64_t end_ms = bt_add_known(start_ms, bt_rows_int(rows));

        if (it && g_bit_nth_lsf(it->sources, -1) != g_bit_nth_lsf(bt_rows_int(rows), -1) &&
            it->row.start_ms < end_ms &&
            start_ms < bt_add_known(it->row.start_ms, it->metrics[BT_COMMAND_DURATION]))
            return true;
    }
    return false;
}

bool bt_runs_has_record(BtDb *db, const BtBuild *build)
{
    return bt_known(bt_db_query_int(db,
                                    "SELECT 1 FROM parts WHERE build_id = $1 AND kind = 'timings'",
                                    BT_VALUES(bt_int(build->id))));
}

/* Unattached steps belong to a job if the last ended while it ran. Its record has whole seconds. */
static bool ended_within(int64_t ended_ms, int64_t start_ms, int64_t end_ms, bool finished)
{
    return bt_known(start_ms) && ended_ms >= start_ms &&
           (!finished || ended_ms <= end_ms + RECORD_SLACK_MS);
}

static bool is_job_of(BtDb *db, const BtBuild *build, const BtPart *part)
{
    return build->commit && bt_nonempty(part->revision.sha) && is_same_commit(build, part) &&
           ended_within(MAX(part->start_ms, part->end_ms), build->start_ms, build->end_ms,
                        build->finished) &&
           bt_runs_has_record(db, build);
}

int64_t bt_runs_find_unattached(BtDb *db, int64_t job_id, const BtPart *record)
{
    if (!bt_nonempty(record->revision.sha) || !bt_known(record->start_ms))
        return BT_UNKNOWN;

    g_autoptr(BtSql) sql = bt_build_row_select();
    bt_sql_add(sql, " AND b.job_id = ?", bt_int(job_id));
    bt_job_names_add_given(sql, record->site, record->name);
    bt_sql_add(sql, " AND b.sha = ?", bt_text(record->revision.sha));
    /* The sums keep SQLite from preferring the index of starts to that of commits. */
    bt_sql_add(sql, " AND b.start_ms + 0 >= ?", bt_int(record->start_ms - BT_DAY_MS));
    bt_sql_add(
        sql,
        " AND b.start_ms + 0 <= ? AND NOT EXISTS (SELECT 1 FROM parts r WHERE r.build_id = b.id"
        " AND r.kind IN ('timings', 'update', 'configure', 'build', 'test', 'done'))"
        " ORDER BY b.commands DESC, b.start_ms",
        bt_int(MAX(record->start_ms, record->end_ms) + BT_DAY_MS));

    g_autoptr(GPtrArray) builds = read_builds(db, sql);
    BT_EACH_POINTER (const BtBuild, build, builds) {
        if (is_same_commit(build, record) &&
            ended_within(build->end_ms, record->start_ms, record->end_ms, record->finishes))
            return build->id;
    }
    return BT_UNKNOWN;
}

static BtReceipt compare_steps(BtDb *db, const BtBuild *build, const BtPart *part,
                               const BtStage *stage, const GArray *given)
{
    g_autoptr(GArray) stored = marks_of_build(db, build);
    g_autoptr(GArray) others = g_array_new(false, false, sizeof(Mark));
    Shared shared = find_shared(given, stored, others);
    int64_t next_ms = BT_UNKNOWN;
    /* A step that ran meanwhile, and that the build lacks, shows that times agree by chance. */
    bool is_run = bt_known(shared.last_ms), has_untimed = false;

    for (guint i = 0; i < others->len; i++) {
        int64_t start_ms = g_array_index(others, Mark, i).start_ms;

        has_untimed |= !bt_known(start_ms);
        if (start_ms > shared.last_ms)
            next_ms = bt_min_known(next_ms, start_ms);
        else if (bt_known(start_ms) && start_ms >= build->start_ms)
            is_run = false;
    }
    if (is_same_commit(build, part)) {
        bool contains = shared.count > 0 && shared.count == MIN(given->len, stored->len) &&
                        (bt_known(shared.last_ms) || (build->commit && part->revision.sha));
        return (BtReceipt){is_run || contains || has_other_source(db, build, stage) ? build->id
                                                                                    : BT_UNKNOWN};
    }
    if (!is_run || (bt_known(next_ms) && next_ms < shared.last_end_ms))
        return (BtReceipt){BT_UNKNOWN};
    return (BtReceipt){build->id, true,
                       bt_known(next_ms) ? next_ms
                       : has_untimed     ? shared.last_end_ms + 1
                                         : BT_MAX_TIME_MS};
}

BtReceipt bt_runs_find_by_steps(BtDb *db, int64_t job_id, const BtPart *part, const BtStage *stage)
{
    g_autoptr(BtSql) sql = bt_build_row_select();
    BtReceipt same = {BT_UNKNOWN};

    bt_job_names_add_given(sql, part->site, part->name);
    bt_sql_add(sql, " AND b.job_id = ? AND (1 = 0", bt_int(job_id));
    bt_sql_add(sql, " OR b.sha = ?", bt_text(part->revision.sha));
    if (bt_known(part->start_ms) && bt_known(part->end_ms)) {
        bt_sql_add(sql, " OR b.start_ms <= ?", bt_int(part->end_ms));
        bt_sql_add(sql, " AND b.end_ms >= ?", bt_int(part->start_ms));
    }
    bt_sql_add(sql, ") ORDER BY b.start_ms DESC LIMIT ?", bt_int(MOST_CANDIDATES));

    g_autoptr(GPtrArray) builds = read_builds(db, sql);
    g_autoptr(GArray) given = builds->len > 0 ? marks_of_stage(stage) : NULL;
    for (guint i = 0; i < builds->len; i++) {
        BtReceipt found = compare_steps(db, builds->pdata[i], part, stage, given);

        if (found.new_since_ms)
            return found;
        if (!bt_known(same.build_id))
            same = found;
    }
    for (guint i = 0; !bt_known(same.build_id) && i < builds->len; i++) {
        if (is_job_of(db, builds->pdata[i], part))
            same.build_id = ((const BtBuild *)builds->pdata[i])->id;
    }
    return same;
}
