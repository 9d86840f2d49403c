#include "prove/trial.h"

#include "base/log.h"
#include "base/text.h"
#include "model/key.h"
#include "prove/placing.h"

#include <stdlib.h>

static bool decline(BtTrial *trial, const BtTrialUnit *unit, const char *reason)
{
    if (!trial->verdict.detail)
        trial->verdict = (BtVerdict){BT_PROOF_NOT_TRIED, unit, g_strdup(reason)};
    return true;
}

/* The real path of a file as the evidence names it, or NULL. */
static const char *resolve(BtProver *prover, const char *key)
{
    const char *generated = bt_text_after(key, BT_BUILD_MARK);
    g_autofree char *in_source = bt_path_from(prover->source_dir, key);
    g_autofree char *in_build = bt_path_from(prover->binary_dir, bt_or(generated, key));
    g_autofree char *real =
        realpath(g_file_test(in_source, G_FILE_TEST_EXISTS) ? in_source : in_build, NULL);

    return real ? g_string_chunk_insert_const(prover->texts, real) : NULL;
}

/* In the checkout, and not generated. */
static bool is_editable(const BtProver *prover, const char *path)
{
    g_autofree char *place =
        path ? bt_overlay_path(prover->scratch.overlays[BT_AFTER], path) : NULL;

    return place && (!bt_path_below(prover->binary_dir, path) ||
                     (bt_path_below(prover->binary_dir, prover->source_dir) &&
                      bt_path_below(prover->source_dir, path)));
}

static const char *why_not_runnable(const BtProver *prover, const BtCommandLine *unit)
{
    g_autofree char *folder = bt_overlay_path(prover->scratch.overlays[BT_AFTER], unit->folder);

    if (!unit->language && !bt_makes_pch(unit))
        return "is neither C nor C++";
    if (unit->is_masked)
        return "has a masked credential in its recorded command line; compile_commands.json would "
               "have the whole line";
    if (!unit->compiler)
        return "needs a compiler that is not on PATH";
    return folder ? NULL : "was compiled outside this build folder and its checkout";
}

static bool find_reads(void *context, guint index, GError **error)
{
    void **pair = context;
    const GPtrArray *units = pair[1];

    bt_progress("Finding what %u of %u files read", index, units->len);
    return bt_find_reads(pair[0], units->pdata[index], error);
}

/* The advice knows only the compiles of the last build whose inputs were recorded. */
static bool add_other_readers(BtTrial *trial, BtProver *prover, const char *path, GError **error)
{
    g_autoptr(GPtrArray) unread = g_ptr_array_new();
    g_autofree char *copy = bt_overlay_path(prover->scratch.overlays[BT_BEFORE], path);

    BT_EACH_POINTER (BtTrialUnit, unit, prover->scratch.units) {
        if (unit->has_inputs || unit->reads || why_not_runnable(prover, unit->line))
            continue;
        if (!bt_scratch_prepare(&prover->scratch, unit, error))
            return false;
        g_ptr_array_add(unread, unit);
    }
    if (!bt_scratch_each(&prover->scratch, unread->len, find_reads,
                         (void *[]){&prover->scratch, unread}, error))
        return false;
    BT_EACH_POINTER (BtTrialUnit, unit, prover->scratch.units) {
        if (unit->reads &&
            (g_hash_table_contains(unit->reads, path) ||
             g_hash_table_contains(unit->reads, copy)) &&
            !g_ptr_array_find(trial->units, unit, NULL))
            g_ptr_array_add(trial->units, unit);
    }
    return true;
}

static bool init_include(BtTrial *trial, BtProver *prover, GError **error)
{
    const BtAdvice *advice = trial->advice;
    BtEdit removal = {resolve(prover, advice->file), advice->line};
    bool found;

    if (!is_editable(prover, removal.path))
        return decline(trial, NULL, "its file is generated, or not in the checkout");
    if (!bt_line_includes(removal.path, removal.line, advice->includes->pdata[0], &found, error))
        return false;
    if (!found)
        return decline(trial, NULL, "its file has changed since the build");
    g_array_append_val(trial->edits, removal);
    return add_other_readers(trial, prover, removal.path, error);
}

/* The compile whose options most of the others have too. */
static const BtTrialUnit *commonest(const GPtrArray *units)
{
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const BtTrialUnit *best = units->pdata[0];
    guint most = 0;

    BT_EACH_POINTER (BtTrialUnit, unit, units) {
        GString *line = g_string_new(NULL);

        BT_EACH_POINTER (char, word, unit->line->options)
            bt_append_shell_word(line, word);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, line->str)) + 1;
        g_hash_table_insert(counts, g_string_free(line, false), GUINT_TO_POINTER(count));
        best = count > most ? unit : best;
        most = MAX(most, count);
    }
    return best;
}

/* Adds the target's compiles that the last build did not run, and the line for CMake. */
static bool add_to_cmake(BtTrial *trial, BtProver *prover, const GPtrArray *headers, GError **error)
{
    const BtCommandLine *model = trial->pch.model->line;
    g_autofree char *mark = g_strdup_printf("/CMakeFiles/%s.dir/", trial->advice->key);
    const char *at = strstr(model->output, mark);
    g_autofree char *folder = at ? g_strndup(model->output, (size_t)(at - model->output)) : NULL;
    g_autofree char *objects = g_strconcat(bt_or(folder, ""), mark, NULL);
    BtPchPlace place = {trial->advice->key, headers, NULL, prover->source_dir,
                        bt_or(bt_path_below(prover->place.binary_dir, folder), ".")};
    BtEdit edit;

    if (!folder)
        return true;
    BT_EACH_POINTER (BtTrialUnit, unit, prover->scratch.units) {
        if (!g_str_has_prefix(unit->line->output, objects))
            continue;
        if (!bt_equal(unit->line->language, model->language))
            place.language = model->language;
        else if (bt_makes_pch(unit->line))
            return decline(trial, NULL, "the target has a precompiled header already");
        else if (!g_ptr_array_find(trial->units, unit, NULL) &&
                 g_file_test(unit->line->source, G_FILE_TEST_EXISTS))
            g_ptr_array_add(trial->units, unit);
    }
    if (!bt_place_pch(&place, prover->texts, &edit, error))
        return false;
    if (edit.line)
        g_array_append_val(trial->edits, edit);
    return true;
}

static bool init_pch(BtTrial *trial, BtProver *prover, GError **error)
{
    g_autoptr(GPtrArray) headers = g_ptr_array_new();
    g_autoptr(GString) text = g_string_new("#pragma GCC system_header\n"); /* as CMake has it */
    g_autofree char *path =
        g_strdup_printf("%s/pch-%u.h", prover->scratch.top, ++prover->pch_count);

    BT_EACH_POINTER (char, name, trial->advice->includes) {
        bool is_bracketed = *name == '<' && g_str_has_suffix(name, ">");
        const char *header = is_bracketed ? name : resolve(prover, name);

        if (!header)
            return decline(trial, NULL, "one of its headers no longer exists");
        g_autofree char *place =
            is_bracketed ? NULL : bt_overlay_path(prover->scratch.overlays[BT_AFTER], header);
        g_string_append_printf(text, is_bracketed ? "#include %s\n" : "#include \"%s\"\n",
                               bt_or(place, header));
        g_ptr_array_add(headers, (void *)header);
    }
    trial->pch = (BtNewPch){commonest(trial->units), g_string_chunk_insert(prover->texts, path)};
    return g_file_set_contents(path, text->str, -1, error) &&
           add_to_cmake(trial, prover, headers, error);
}

bool bt_trial_init(BtTrial *trial, BtProver *prover, const BtAdvice *advice, GError **error)
{
    *trial = (BtTrial){advice, g_ptr_array_new(), g_array_new(false, false, sizeof(BtEdit))};
    BT_EACH (const guint, item, advice->commands) {
        if (!prover->unit_of_item[*item]) {
            g_autofree char *reason = g_strdup_printf("the folder has no command line for %s",
                                                      prover->work->items[*item].key);
            return decline(trial, NULL, reason);
        }
        g_ptr_array_add(trial->units, prover->unit_of_item[*item]);
    }
    if (!(bt_equal(advice->kind, "pch") ? init_pch : init_include)(trial, prover, error))
        return false;
    BT_EACH_POINTER (BtTrialUnit, unit, trial->units) {
        const char *reason = why_not_runnable(prover, unit->line);

        unit->is_moved_to = false;
        if (reason)
            return decline(trial, unit, reason);
    }
    return true;
}

void bt_trial_clear(BtTrial *trial)
{
    g_clear_pointer(&trial->units, g_ptr_array_unref);
    g_clear_pointer(&trial->edits, g_array_unref);
    bt_verdict_clear(&trial->verdict);
}

typedef struct {
    const BtScratch *scratch;
    BtTrialUnit *units[BT_MAX_PROCESSES];
    BtVerdict verdicts[BT_MAX_PROCESSES];
    guint count;
} Batch;

static bool check_one(void *context, guint index, GError **error)
{
    Batch *batch = context;

    return bt_check_unit(batch->scratch, batch->units[index], &batch->verdicts[index], error);
}

static bool is_edited(const BtTrial *trial, const char *path, guint from, guint to)
{
    for (guint i = from; i < to; i++) {
        if (bt_equal(g_array_index(trial->edits, BtEdit, i).path, path))
            return true;
    }
    return false;
}

/* Sets *is_moved unless the failure is one that moving the include cannot fix. The first `tried`
 * edits were in effect. */
static bool move(BtTrial *trial, BtProver *prover, const BtVerdict *failure, guint tried,
                 GQueue *waiting, bool *is_moved, GError **error)
{
    const char *includer = g_array_index(trial->edits, BtEdit, 0).path;
    BtTrialUnit *failed = (BtTrialUnit *)failure->unit;
    /* A unity build compiles sources by including them. */
    g_autofree char *source = realpath(
        failure->file && bt_source_language(failure->file) ? failure->file : failed->line->source,
        NULL);
    BtEdit edit;

    if (bt_equal(failure->file, includer) || !is_editable(prover, source) ||
        is_edited(trial, source, 0, tried))
        return true;
    if (!is_edited(trial, source, tried, trial->edits->len)) {
        if (!bt_place_include(failed->line, source, includer, trial->advice->includes->pdata[0],
                              prover->texts, &edit, error))
            return false;
        if (!edit.line)
            return true;
        g_array_append_val(trial->edits, edit);
    }
    /* These go first, since if the move does not help, the others need not be compiled. */
    BT_EACH_POINTER (BtTrialUnit, unit, trial->units) {
        if (unit == failed || bt_equal(unit->line->source, failed->line->source)) {
            unit->is_moved_to = true;
            g_queue_remove(waiting, unit);
            g_queue_push_head(waiting, unit);
        }
    }
    return *is_moved = true;
}

static bool judge(BtTrial *trial, BtProver *prover, BtVerdict *verdict, guint tried,
                  GQueue *waiting, GError **error)
{
    bool is_moved = false;

    if (!verdict->detail || trial->verdict.detail)
        return true;
    /* What the last build did not make, and does not compile, is not for the advice to keep. */
    if (verdict->outcome == BT_PROOF_FAILS_BEFORE && verdict->unit->item < 0) {
        g_ptr_array_remove(trial->units, (void *)verdict->unit);
        return true;
    }
    if (verdict->outcome == BT_PROOF_FAILS && !trial->pch.text &&
        !move(trial, prover, verdict, tried, waiting, &is_moved, error))
        return false;
    if (!is_moved) {
        trial->verdict = *verdict;
        *verdict = (BtVerdict){0};
    }
    return true;
}

static bool apply(BtTrial *trial, BtProver *prover, const GArray *others, GError **error)
{
    g_autoptr(GArray) edits = g_array_new(false, false, sizeof(BtEdit));

    if (others)
        g_array_append_vals(edits, others->data, others->len);
    g_array_append_vals(edits, trial->edits->data, trial->edits->len);
    return bt_scratch_edit(&prover->scratch, edits, error);
}

static int quickest_first(const void *a, const void *b, void *context)
{
    const BtWork *work = context;
    const BtTrialUnit *left = a, *right = b;

    return BT_COMPARE(left->item < 0 ? INFINITY : bt_work_cpu_seconds(&work->items[left->item]),
                      right->item < 0 ? INFINITY : bt_work_cpu_seconds(&work->items[right->item]));
}

bool bt_trial_check(BtTrial *trial, BtProver *prover, const GArray *others, GError **error)
{
    g_autoptr(GQueue) waiting = g_queue_new();
    guint tried = G_MAXUINT;
    bool ok = true;

    BT_EACH_POINTER (BtTrialUnit, unit, trial->units)
        g_queue_push_tail(waiting, unit);
    g_queue_sort(waiting, quickest_first, (void *)prover->work);
    /* Most advice fails at once, so the first batch is one compile. */
    for (guint size = 1; ok && waiting->length > 0 && !trial->verdict.detail;
         size = MIN(size * 2, prover->scratch.threads == 1
                                  ? 1
                                  : MIN(4 * prover->scratch.threads, BT_MAX_PROCESSES))) {
        Batch batch = {&prover->scratch};

        bt_progress("%s: compiled %u of %u files", prover->scratch.label,
                    trial->units->len - waiting->length, trial->units->len);
        ok = tried == trial->edits->len || apply(trial, prover, others, error);
        tried = trial->edits->len;
        while (ok && batch.count < size && waiting->length > 0)
            ok = bt_scratch_prepare(&prover->scratch,
                                    batch.units[batch.count++] = g_queue_pop_head(waiting), error);
        ok = ok && bt_scratch_each(&prover->scratch, batch.count, check_one, &batch, error);
        for (guint i = 0; i < batch.count; i++) {
            ok = ok && judge(trial, prover, &batch.verdicts[i], tried, waiting, error);
            bt_verdict_clear(&batch.verdicts[i]);
        }
    }
    return ok;
}
