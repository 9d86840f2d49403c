#include "store/step_merge.h"

#include "base/text.h"
#include "formats/join.h"
#include "model/key.h"
#include "store/internal.h"
#include "store/step_rows.h"
#include "store/steps.h"

#include <string.h>

/* A row that has been handed to the join. */
typedef struct {
    int64_t position, output_blob;
    bool is_new, is_traced;
} Member;

/* Arrays of two are of the stored rows, and then of the new ones. */
typedef struct {
    BtStore *store;
    BtBuild *build;
    BtJoin *join;
    BtStage *merged;
    GArray *members;
    bool is_new;                  /* the rows that are being read */
    GHashTable *moves[2];         /* of commands and of tests: a position to its new one */
    guint traced[2], traced_both; /* how many commands have had a trace */
} Merger;

/* Marks the keys that the build's commands have taken. Returns whether the stage may repeat any of
 * them. Most of CTest's parts do not, and then the build's rows can stay. */
static bool may_repeat_commands(BtDb *db, const BtBuild *build, BtStage *stage)
{
    g_autoptr(GHashTable) starts = g_hash_table_new(g_int64_hash, g_int64_equal);
    bool repeats = false;

    if (build->commands == 0 || stage->commands->len == 0)
        return false;
    for (guint i = 0; i < stage->commands->len; i++) {
        BtStagedCommand *command = &g_array_index(stage->commands, BtStagedCommand, i);

        if (bt_known(command->sources))
            return true;
        g_hash_table_add(starts, &command->row.start_ms);
    }

    g_autoptr(BtRows) rows = bt_db_query(
        db,
        "SELECT s.key, r.start_ms, r.sources FROM commands r {CROSS JOIN steps s ON s.job_id = $2"
        " AND s.kind = $3 AND s.id = r.step_id} WHERE r.build_id = $1",
        BT_VALUES(bt_int(build->id), bt_int(build->job_id), bt_int(BT_STEP_COMMAND)));
    while (bt_rows_next(rows)) {
        BtStagedStep *step = bt_stage_step(stage, BT_STEP_COMMAND, bt_rows_text(rows));
        int64_t start_ms = bt_rows_start(rows, build->origin_ms);

        step->taken = true;
        repeats |= bt_known(bt_rows_int(rows)) ||
                   (step->uses > 0 && g_hash_table_contains(starts, &start_ms));
    }
    return repeats;
}

static bool may_repeat_tests(BtDb *db, const BtBuild *build, const BtStage *stage)
{
    return build->tests > 0 && stage->tests->len > 0 &&
           (bt_known(g_array_index(stage->tests, BtStagedTest, 0).sources) ||
            bt_known(bt_db_query_int(db, "SELECT max(sources) FROM tests WHERE build_id = $1",
                                     BT_VALUES(bt_int(build->id)))));
}

/* Repeats are numbered again, and a key that follows from the outputs is left to them. */
static bool hold_command(void *context, const BtCommand *stored)
{
    Merger *self = context;
    const char *mark = strrchr(stored->key, '#');
    bool is_numbered = mark && mark[1] && !mark[1 + strspn(mark + 1, G_CSET_DIGITS)];
    g_autofree char *bare =
        is_numbered ? g_strndup(stored->key, (size_t)(mark - stored->key)) : NULL;
    GString *own = self->merged->key;
    BtCommand command = *stored;
    Member member = {command.position, BT_UNKNOWN, self->is_new,
                     command.sources > 0 && command.sources >> BT_SOURCE_TRACE & 1};

    command.key = NULL;
    bt_command_key(own, &command, self->build->source_dir, self->build->binary_dir);
    if (!bt_equal(own->str, stored->key) && !bt_equal(own->str, bare))
        command.key = bt_or(bare, stored->key);
    g_array_append_val(self->members, member);
    bt_join_hold_step(self->join, BT_STEP_COMMAND, &command, member.is_new);
    return true;
}

static bool hold_test(void *context, const BtTest *test)
{
    Merger *self = context;
    Member member = {test->position, test->output_blob, self->is_new};

    g_array_append_val(self->members, member);
    bt_join_hold_step(self->join, BT_STEP_TEST, test, member.is_new);
    return true;
}

static void stage_merged(void *context, BtStepKind kind, const void *step, const GArray *members)
{
    Merger *self = context;
    bool is_test = kind == BT_STEP_TEST, traced[2] = {false, false};
    GArray *rows = is_test ? self->merged->tests : self->merged->commands;
    int64_t output_blob = BT_UNKNOWN;

    for (guint i = 0; i < members->len; i++) {
        Member member = g_array_index(self->members, Member, g_array_index(members, guint, i));

        g_hash_table_insert(self->moves[is_test], GINT_TO_POINTER(member.position),
                            GUINT_TO_POINTER(rows->len));
        output_blob = bt_known(output_blob) ? output_blob : member.output_blob;
        traced[member.is_new] |= member.is_traced;
    }
    self->traced[0] += traced[0];
    self->traced[1] += traced[1];
    self->traced_both += traced[0] && traced[1];
    if (is_test) {
        bt_stage_test(self->merged, step);
        g_array_index(rows, BtStagedTest, rows->len - 1).output_blob = output_blob;
    } else {
        bt_stage_command(self->merged, step);
    }
}

/* A target is dropped if only a lower-priority source assigned a command to it. */
static bool stage_target(void *context, const BtTarget *stored)
{
    BtStage *merged = ((Merger *)context)->merged;
    BtTarget target = *stored;

    target.has_totals = true;
    if (target.commands == 0 || g_hash_table_contains(merged->steps[BT_STEP_TARGET], target.name))
        bt_stage_target(merged, &target);
    return true;
}

static void delete_rows(const Merger *self, const char *table)
{
    g_autofree char *sql = g_strdup_printf("DELETE FROM %s WHERE build_id = $1", table);

    bt_db_run(self->store->db, sql, BT_VALUES(bt_int(self->build->id)));
}

/* Inside a transaction errors are sticky, and the caller reports them. */
static void take_out_rows(Merger *self, bool is_new, bool of_commands, bool of_tests)
{
    self->is_new = is_new;
    if (of_commands) {
        bt_store_each_command(self->store, self->build, 0, hold_command, self, NULL);
        delete_rows(self, "commands");
    }
    if (of_tests) {
        bt_store_each_test(self->store, self->build, hold_test, self, NULL);
        delete_rows(self, "tests");
    }
}

/* Gives the files of steps their owners' new positions. */
static void move_files(const Merger *self, BtStepKind kind)
{
    BtDb *db = self->store->db;
    g_autoptr(GArray) moved = g_array_new(false, false, sizeof(int64_t[2]));
    BtRows *rows = bt_db_query(
        db, "SELECT id, owner_position FROM files WHERE build_id = $1 AND owner_kind = $2",
        BT_VALUES(bt_int(self->build->id), bt_int(kind)));

    while (bt_rows_next(rows)) {
        int64_t id = bt_rows_int(rows);
        int64_t from = bt_rows_int(rows);
        int64_t to = GPOINTER_TO_UINT(
            g_hash_table_lookup(self->moves[kind == BT_STEP_TEST], GINT_TO_POINTER(from)));
        if (to != from)
            g_array_append_vals(moved, (int64_t[]){id, to}, 1);
    }
    bt_rows_free(rows);
    for (guint i = 0; i < moved->len; i++) {
        const int64_t *move = &g_array_index(moved, int64_t, 2 * i);
        bt_db_run(db, "UPDATE files SET owner_position = $2 WHERE id = $1",
                  BT_VALUES(bt_int(move[0]), bt_int(move[1])));
    }
}

static void merge_rows(Merger *self, bool of_commands, bool of_tests)
{
    BtBuild *build = self->build;
    g_autoptr(GError) failure = NULL;

    take_out_rows(self, true, of_commands, of_tests);
    if (!bt_join_each_step(self->join, build->binary_dir, stage_merged, self, &failure))
        bt_db_fail(self->store->db, failure->code, "%s", failure->message);
    if (of_tests) {
        move_files(self, BT_STEP_TEST);
        build->tests = build->tests_failed = build->tests_not_run = 0;
    }
    if (of_commands) {
        move_files(self, BT_STEP_COMMAND);
        bt_store_each_target(self->store, build, stage_target, self, NULL);
        delete_rows(self, "targets");
        build->commands = build->targets = 0;
    }
}

/* The sums of headers cannot be taken apart. If one set of traces has all of the other, its sums
 * stay; if they only share some, each header keeps the more complete of its two sums. */
static void choose_headers(Merger *self)
{
    if (self->traced_both == 0 || !self->merged->header_sums)
        return;
    if (self->traced_both == self->traced[0])
        delete_rows(self, "headers");
    else if (self->traced_both == self->traced[1])
        g_clear_pointer(&self->merged->header_sums, bt_header_sums_free);
    else
        self->merged->headers_overlap = true;
}

static void write_and_merge(Merger *self, BtStage *stage, const char *subproject, bool of_commands,
                            bool of_tests)
{
    BtDb *db = self->store->db;
    GHashTableIter each;
    void *step;

    bt_stage_folders(self->merged, self->build->source_dir, self->build->binary_dir);
    self->merged->header_sums = g_steal_pointer(&stage->header_sums);
    take_out_rows(self, false, of_commands, of_tests);
    if (of_commands) {
        g_hash_table_iter_init(&each, stage->steps[BT_STEP_COMMAND]);
        while (g_hash_table_iter_next(&each, NULL, &step))
            ((BtStagedStep *)step)->taken = false;
    }
    /* The new rows are written too, since that is the only way to read them back as steps. */
    bt_step_rows_write(db, self->build, stage, subproject);
    merge_rows(self, of_commands, of_tests);
    choose_headers(self);
    bt_step_rows_write(db, self->build, self->merged, NULL);
    bt_db_run(db,
              "DELETE FROM files WHERE build_id = $1 AND id NOT IN (SELECT min(id) FROM files WHERE"
              " build_id = $1 GROUP BY owner_kind, owner_position, subproject, kind, name, sha1)",
              BT_VALUES(bt_int(self->build->id)));
}

void bt_step_merge(BtStore *store, BtBuild *build, BtStage *stage, const char *subproject)
{
    bool of_commands = !build->pruned && may_repeat_commands(store->db, build, stage);
    bool of_tests = !build->pruned && may_repeat_tests(store->db, build, stage);

    if (!of_commands && !of_tests) {
        bt_step_rows_write(store->db, build, stage, subproject);
        return;
    }

    g_autoptr(BtJoin) join = bt_join_new(NULL);
    g_autoptr(BtStage) merged = bt_stage_new();
    g_autoptr(GArray) members = g_array_new(false, false, sizeof(Member));
    g_autoptr(GHashTable) command_moves = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) test_moves = g_hash_table_new(NULL, NULL);
    Merger self = {store,
                   build,
                   join,
                   merged,
                   members,

                   .moves = {command_moves, test_moves}};
    write_and_merge(&self, stage, subproject, of_commands, of_tests);
}
