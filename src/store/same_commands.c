#include "store/same_commands.h"

#include "base/text.h"
#include "store/ids.h"
#include "store/internal.h"
#include "store/metric.h"

#include <string.h>

/* Bounds the work on a key that is repeated without end. */
enum { MOST_LOOKS = 64 };

/* A stored command whose key, but for any "#2", a staged one has. */
typedef struct {
    BtStagedCommand command; /* its step is that of the staged ones */
    BtStagedStep *own_step;
    int32_t form_id;
    bool matched;
} Stored;

static BtStagedStep *staged_step(BtStage *stage, const char *key)
{
    BtStagedStep *step = g_hash_table_lookup(stage->steps[BT_STEP_COMMAND], key);
    const char *mark = strrchr(key, '#');

    if ((!step || step->uses == 0) && mark && !mark[1 + strspn(mark + 1, G_CSET_DIGITS)]) {
        g_string_append_len(g_string_truncate(stage->key, 0), key, mark - key);
        step = g_hash_table_lookup(stage->steps[BT_STEP_COMMAND], stage->key->str);
    }
    return step && step->uses > 0 ? step : NULL;
}

static GArray *read_stored(BtDb *db, const BtBuild *build, BtStage *stage)
{
    GArray *found = g_array_new(false, false, sizeof(Stored));
    g_autofree char *metrics = bt_metric_columns("r.");
    g_autofree char *sql = g_strdup_printf(
        "SELECT s.key, r.step_id, r.form_id, r.position, r.start_ms, r.size, r.result, r.numbers,"
        " %s FROM commands r {CROSS JOIN steps s ON s.job_id = $2 AND s.kind = $3"
        " AND s.id = r.step_id} WHERE r.build_id = $1",
        metrics);
    g_autoptr(BtRows) rows = bt_db_query(
        db, sql, BT_VALUES(bt_int(build->id), bt_int(build->job_id), bt_int(BT_STEP_COMMAND)));

    while (bt_rows_next(rows)) {
        Stored stored = {.own_step = bt_stage_step(stage, BT_STEP_COMMAND, bt_rows_text(rows))};
        BtStagedRow *row = &stored.command.row;

        stored.own_step->taken = true;
        stored.own_step->id = (int32_t)bt_rows_int(rows);
        row->step = staged_step(stage, stored.own_step->key);
        if (!row->step)
            continue;
        stored.form_id = (int32_t)bt_rows_int(rows);
        row->position = (guint)bt_rows_int(rows);
        row->start_ms = bt_rows_start(rows, build->origin_ms);
        stored.command.size = bt_rows_int(rows);
        stored.command.result = bt_rows_int(rows);

        BtValue numbers = bt_rows_blob(rows);
        if (numbers.type == BT_BLOB && numbers.size > 0) {
            row->numbers =
                g_string_chunk_insert_len(stage->texts, numbers.text, (gssize)numbers.size);
            row->numbers_size = (guint)numbers.size;
        }
        for (int i = 0; i < BT_COMMAND_METRICS; i++)
            stored.command.metrics[i] = bt_rows_int(rows);
        g_array_append_val(found, stored);
    }
    return found;
}

static int by_key_then_start(const void *a, const void *b)
{
    const BtStagedRow *left = a, *right = b;

    return bt_staged_compare(&left, &right);
}

static int64_t end_ms(const BtStagedCommand *command)
{
    return bt_add_known(command->row.start_ms, MAX(command->metrics[BT_COMMAND_DURATION], 0));
}

/* Above 0 if they may be the same; the higher, the likelier. */
static int64_t likeness(const BtStagedCommand *given, const BtStagedCommand *stored,
                        BtPartRank rank)
{
    bool timed = bt_known(given->row.start_ms) && bt_known(stored->row.start_ms);

    if (given->row.start_ms == stored->row.start_ms &&
        given->metrics[BT_COMMAND_DURATION] == stored->metrics[BT_COMMAND_DURATION])
        return timed || rank == BT_PART_REPEATS ? INT64_MAX : 0;
    if (!timed || !*given->name)
        return 0;
    /* CTest tells of a command once, so one that the launcher did not measure is another. */
    if (rank == BT_PART_LEADS_AGAIN && !bt_known(stored->metrics[BT_COMMAND_CPU]))
        return 0;
    return MIN(end_ms(given), end_ms(stored)) - MAX(given->row.start_ms, stored->row.start_ms);
}

/* Commands must be asked for in the order that `all` has. `*next` is the first that may be left. */
static Stored *take_match(GArray *all, guint *next, const BtStagedCommand *given, BtPartRank rank)
{
    Stored *stored = (Stored *)(void *)all->data, *best = NULL;
    int64_t most = 0;

    for (; *next < all->len; ++*next) {
        const Stored *first = &stored[*next];
        int order = strcmp(first->command.row.step->key, given->row.step->key);

        if (order > 0 ||
            (order == 0 && !first->matched && end_ms(&first->command) >= given->row.start_ms))
            break;
    }
    for (guint i = *next;
         i < MIN(all->len, *next + MOST_LOOKS) && stored[i].command.row.step == given->row.step;
         i++) {
        int64_t like = stored[i].matched ? 0 : likeness(given, &stored[i].command, rank);
        if (like > most) {
            most = like;
            best = &stored[i];
        }
    }
    if (best)
        best->matched = true;
    return best;
}

/* For each staged command its Stored, or NULL. */
static Stored **find_matches(const BtStage *stage, GArray *stored, BtPartRank rank)
{
    Stored **matches = g_new0(Stored *, stage->commands->len);
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    guint next = 0;

    for (guint i = 0; i < stage->commands->len && stored->len > 0; i++)
        g_ptr_array_add(sorted, &g_array_index(stage->commands, BtStagedCommand, i));
    g_ptr_array_sort(sorted, bt_staged_compare);
    g_array_sort(stored, by_key_then_start);
    for (guint i = 0; i < sorted->len; i++) {
        const BtStagedCommand *command = sorted->pdata[i];
        matches[command->row.position] = take_match(stored, &next, command, rank);
    }
    return matches;
}

static bool fill_one(int64_t *into, int64_t from)
{
    bool lacks = !bt_known(*into) && bt_known(from);

    *into = lacks ? from : *into;
    return lacks;
}

static bool fill(BtStagedCommand *into, const BtStagedCommand *from)
{
    bool filled = fill_one(&into->size, from->size);

    filled |= fill_one(&into->result, from->result);
    for (int i = 0; i < BT_COMMAND_METRICS; i++)
        filled |= fill_one(&into->metrics[i], from->metrics[i]);
    return filled;
}

static bool leads(const BtStagedCommand *command, const Stored *stored, BtPartRank rank)
{
    if (rank == BT_PART_REPEATS)
        return command->row.numbers_size > stored->command.row.numbers_size;
    return rank != BT_PART_FOLLOWS;
}

/* The staged command takes the stored one's place. */
static void replace(BtStagedCommand *command, const Stored *stored)
{
    fill(command, &stored->command);
    command->row.step->uses--;
    command->row.step = stored->own_step;
    command->row.step->uses++;
    command->row.position = stored->command.row.position;
    command->keeps_key = true;
}

/* Returns whether it gave the stored command anything. */
static bool amend(BtStage *stage, const BtStagedCommand *command, const Stored *stored)
{
    BtAmendedCommand amended = {stored->command, stored->form_id};
    bool filled = fill(&amended.command, command);

    command->row.step->uses--;
    amended.command.row.step = stored->own_step;
    g_array_append_val(stage->amended, amended);
    return filled;
}

bool bt_same_commands_merge(BtDb *db, const BtBuild *build, BtStage *stage, BtPartRank rank)
{
    g_autoptr(GArray) stored = stage->commands->len > 0 && build->commands > 0
                                   ? read_stored(db, build, stage)
                                   : g_array_new(false, false, sizeof(Stored));
    g_autofree Stored **matches = find_matches(stage, stored, rank);
    g_autofree guint *positions = g_new(guint, stage->commands->len);
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(int64_t));
    BtStagedCommand *commands = (BtStagedCommand *)(void *)stage->commands->data;
    guint kept = 0, next_position = (guint)build->commands;
    bool changed = false;

    for (guint i = 0; i < stage->commands->len; i++) {
        BtStagedCommand command = commands[i];
        const Stored *match = matches[i];
        bool replaces = match && leads(&command, match, rank);

        positions[i] = command.row.position = match ? match->command.row.position : next_position++;
        if (match)
            g_array_append_vals(steps, &(int64_t){match->own_step->id}, 1);
        if (replaces)
            replace(&command, match);
        else if (match)
            changed |= amend(stage, &command, match);
        changed |= replaces;
        if (match ? replaces : rank != BT_PART_REPEATS)
            commands[kept++] = command;
    }
    g_array_set_size(stage->commands, kept);
    for (guint i = 0; i < stage->files->len; i++) {
        BtStagedFile *file = &g_array_index(stage->files, BtStagedFile, i);
        if (file->owner_kind == BT_STEP_COMMAND)
            file->owner_position = positions[file->owner_position];
    }
    if (changed)
        bt_ids_delete(db, "commands WHERE build_id = $1", BT_VALUES(bt_int(build->id)), "step_id",
                      steps);
    else
        g_array_set_size(stage->amended, 0);
    return steps->len > 0;
}
