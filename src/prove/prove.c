#include "prove/prove.h"

#include "base/log.h"
#include "base/machine.h"
#include "base/quantity.h"
#include "base/text.h"
#include "model/key.h"
#include "prove/edits.h"
#include "prove/trial.h"

#include <stdio.h>
#include <stdlib.h>

/* A saving within this many standard errors of none is not shown to be one. */
#define MIN_ERRORS 2

static bool is_provable(const BtAdvice *advice)
{
    return (bt_equal(advice->kind, "include") || bt_equal(advice->kind, "pch")) &&
           advice->commands && advice->commands->len > 0;
}

static guint count_threads(const BtWork *work)
{
    BtThisMachine machine;
    int64_t peak = 0;

    bt_this_machine(&machine);
    for (guint i = 0; i < work->count; i++) {
        if (bt_equal(work->items[i].kind, "compile"))
            peak = MAX(peak, work->items[i].peak_rss);
    }
    int64_t fitting = machine.memory / 3 / (peak > 0 ? peak : BT_GIB); /* each runs two at once */
    return (guint)CLAMP(MIN(machine.cores, fitting), 1, BT_MAX_PROCESSES / BT_SIDES);
}

static bool find_folders(BtProver *prover, const BtProveOptions *proving, GError **error)
{
    const BtBuild *build = proving->adviser->build;
    BtPlace *place = &prover->place;

    bt_place_init(place,
                  &(BtGatherFolders){build->source_dir, build->binary_dir, proving->folder, true});
    bt_place_find_checkout(place, bt_or(place->source_dir, proving->folder));
    prover->binary_dir = realpath(place->binary_dir, NULL);
    prover->source_dir =
        realpath(bt_or(place->source_dir, bt_or(place->checkout_dir, place->binary_dir)), NULL);
    if (!bt_path_below(prover->binary_dir, proving->folder))
        return bt_fail(error, BT_ERROR_INPUT, "%s was built as %s; run 'prove' where it was built",
                       proving->folder, place->binary_dir);
    return prover->source_dir ||
           bt_fail_errno(error, "cannot find the sources of %s", proving->folder);
}

static void match_items(BtProver *prover)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);

    /* A key starts from the build folder, or with plain Make from where its command ran. */
    for (int from_top = 0; from_top < 2; from_top++) {
        BT_EACH_POINTER (BtTrialUnit, it, prover->scratch.units) {
            const char *top = from_top ? prover->place.binary_dir : it->line->folder;
            g_hash_table_insert(
                by_key, (void *)bt_or(bt_path_below(top, it->line->output), it->line->output), it);
        }
    }
    prover->unit_of_item = g_new0(BtTrialUnit *, prover->work->count);
    for (guint i = 0; i < prover->work->count; i++) {
        const BtWorkItem *item = &prover->work->items[i];
        BtTrialUnit *unit = prover->unit_of_item[i] = g_hash_table_lookup(by_key, item->key);

        if (!unit)
            continue;
        unit->item = (int)i;
        unit->has_inputs = item->evidence && item->evidence->set;
        /* A depfile may lack what came from a precompiled header. */
        BT_EACH_POINTER (char, word, unit->line->options)
            unit->has_inputs &= !bt_equal(word, "-Winvalid-pch");
    }
}

static bool open_prover(BtProver *prover, const BtProveOptions *proving, GError **error)
{
    const GPtrArray *files = prover->work->evidence ? prover->work->evidence->files : NULL;
    g_autoptr(GPtrArray) roots = g_ptr_array_new(), outside = g_ptr_array_new();
    bool leaves_source_dir = false;

    if (!find_folders(prover, proving, error))
        return false;
    for (guint i = 0; files && i < files->len; i++) {
        const char *path = files->pdata[i] ? ((const BtInputFile *)files->pdata[i])->path : "";

        leaves_source_dir |= g_str_has_prefix(path, "../");
        if (*path == '/')
            g_ptr_array_add(outside, (void *)path);
    }
    g_ptr_array_add(roots, prover->place.binary_dir);
    g_ptr_array_add(roots, (void *)bt_or(prover->place.source_dir, prover->source_dir));
    if (leaves_source_dir && prover->place.checkout_dir)
        g_ptr_array_add(roots, prover->place.checkout_dir);
    bt_progress("Making a scratch copy");
    if (!bt_scratch_open(&prover->scratch, proving->units, roots, error))
        return false;
    BT_EACH_POINTER (char, path, outside) {
        if (!bt_overlay_add(prover->scratch.overlays[BT_BEFORE], path, error) ||
            !bt_overlay_add(prover->scratch.overlays[BT_AFTER], path, error))
            return false;
    }
    prover->scratch.threads = count_threads(prover->work);
    match_items(prover);
    return true;
}

/* Building a new precompiled header is shared out over the compiles that use it. */
static double wall_saving(BtAdviser *adviser, const BtTrial *trial, double cpu_seconds)
{
    g_autofree double *saved = g_new0(double, adviser->work->count);
    double gross = 0;

    BT_EACH_POINTER (BtTrialUnit, unit, trial->units)
        gross += unit->saving;
    BT_EACH_POINTER (BtTrialUnit, unit, trial->units) {
        if (unit->item >= 0 && gross > 0)
            saved[unit->item] = fmax(unit->saving * cpu_seconds / gross, 0);
    }
    return bt_adviser_wall_saving(adviser, saved);
}

static void set_pch(const BtTrial *trial, bool is_on)
{
    BT_EACH_POINTER (BtTrialUnit, unit, trial->units) {
        if (trial->pch.text)
            unit->pch = is_on ? trial->pch.text : NULL;
    }
}

static bool try(BtProver *prover, BtAdviser *adviser, BtTrial *trial, BtProof *proof,
                GError **error)
{
    BtVerdict *verdict = &trial->verdict;
    BtSaving saving = {0};

    if (!bt_trial_init(trial, prover, proof->advice, error))
        return false;
    set_pch(trial, true);
    if (!bt_trial_check(trial, prover, NULL, error) ||
        (!verdict->detail &&
         !bt_measure_saving(&prover->scratch, trial->units, trial->pch.text ? &trial->pch : NULL,
                            &saving, verdict, error)))
        return false;
    set_pch(trial, false);
    proof->commands = trial->units->len;
    proof->outcome = verdict->outcome;
    if (verdict->detail) {
        const char *source = verdict->unit ? verdict->unit->line->source : NULL;
        g_autofree char *top = g_strconcat(prover->source_dir, "/", NULL);

        proof->source = g_strdup(bt_or(bt_path_below(prover->source_dir, source), source));
        proof->detail = g_strdup(bt_or(bt_text_after(verdict->detail, top), verdict->detail));
        return true;
    }
    proof->moves = trial->pch.text ? 0 : trial->edits->len - 1;
    proof->saves_cpu_seconds = saving.cpu_seconds;
    proof->standard_error = saving.standard_error;
    if (saving.cpu_seconds > MIN_ERRORS * saving.standard_error)
        proof->saves_seconds = wall_saving(adviser, trial, saving.cpu_seconds);
    else
        proof->outcome = BT_PROOF_SAVES_NOTHING;
    return true;
}

static bool shares_units(const BtTrial *trial, GHashTable *units)
{
    BT_EACH_POINTER (BtTrialUnit, unit, trial->units) {
        if (g_hash_table_contains(units, unit))
            return true;
    }
    return false;
}

static int largest_saving_first(const void *a, const void *b)
{
    return BT_COMPARE((*(BtProof *const *)b)->saves_cpu_seconds,
                      (*(BtProof *const *)a)->saves_cpu_seconds);
}

/* Two changes that each pass may fail together, so each is checked on top of the larger. */
static bool write_patch(BtProver *prover, BtTrial *trials, GArray *proofs, GString *patch,
                        GError **error)
{
    g_autoptr(GArray) edits = g_array_new(false, false, sizeof(BtEdit));
    g_autoptr(GHashTable) changed = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) held = g_ptr_array_new();
    g_autofree char *root = g_strdup(prover->source_dir);

    prover->scratch.label = "Trying them together";
    BT_EACH (BtProof, proof, proofs) {
        if (proof->outcome == BT_PROOF_HOLDS)
            g_ptr_array_add(held, proof);
    }
    g_ptr_array_sort(held, largest_saving_first);
    BT_EACH_POINTER (BtProof, proof, held) {
        BtTrial *trial = &trials[proof - &g_array_index(proofs, BtProof, 0)];

        if (trial->edits->len == 0) {
            proof->left_out = g_strdup("no CMakeLists.txt defines the target");
            continue;
        }
        set_pch(trial, true);
        if (shares_units(trial, changed) && !bt_trial_check(trial, prover, edits, error))
            return false;
        if (trial->verdict.detail) {
            set_pch(trial, false);
            proof->left_out = g_strdup("it conflicts with a change that saves more");
            continue;
        }
        g_array_append_vals(edits, trial->edits->data, trial->edits->len);
        BT_EACH_POINTER (BtTrialUnit, unit, trial->units)
            g_hash_table_add(changed, unit);
    }
    BT_EACH (const BtEdit, edit, edits) {
        while (!bt_path_below(root, edit->path))
            strrchr(root, '/')[strrchr(root, '/') == root] = '\0';
    }
    if (!bt_equal(root, prover->source_dir))
        bt_note("The patch changes files outside the source folder, so apply it in %s", root);
    return bt_edits_diff(patch, edits, root, error);
}

/* Whether it is only another way to a saving that has been proved. */
static bool is_superseded(const BtAdvice *advice, const GArray *proofs)
{
    BT_EACH (const BtProof, proof, proofs) {
        g_autofree char *place =
            g_strdup_printf("%s:%u", bt_or(proof->advice->file, ""), proof->advice->line);

        if (advice->is_alternative && proof->outcome == BT_PROOF_HOLDS &&
            bt_equal(proof->advice->kind, advice->kind) && bt_equal(place, advice->overlaps))
            return true;
    }
    return false;
}

static bool try_all(BtProver *prover, const BtProveOptions *proving, const GPtrArray *advice,
                    GArray *proofs, GError **error)
{
    guint most = (guint)MIN(advice->len, proving->limit);
    g_autofree BtTrial *trials = g_new0(BtTrial, most);
    bool ok = open_prover(prover, proving, error);

    for (guint i = 0; ok && i < advice->len && proofs->len < most; i++) {
        BtProof proof = {advice->pdata[i], .saves_cpu_seconds = NAN, .standard_error = NAN,
                         .saves_seconds = NAN};
        g_autofree char *label = g_strdup_printf("Trying %u of %u", proofs->len + 1, most);

        if (is_superseded(proof.advice, proofs))
            continue;
        bt_note("%s: %s %s", label, proof.advice->kind, proof.advice->key);
        prover->scratch.label = label;
        ok = try(prover, proving->adviser, &trials[proofs->len], &proof, error);
        g_array_append_val(proofs, proof);
    }
    ok = ok && (!proving->patch || write_patch(prover, trials, proofs, proving->patch, error));
    for (guint i = 0; i < proofs->len; i++)
        bt_trial_clear(&trials[i]);
    return ok;
}

static void clear_proof(void *data)
{
    BtProof *proof = data;

    g_free(proof->source);
    g_free(proof->detail);
    g_free(proof->left_out);
}

GArray *bt_prove(const BtProveOptions *proving, GError **error)
{
    g_autoptr(GArray) proofs = g_array_new(false, false, sizeof(BtProof));
    g_autoptr(GStringChunk) texts = g_string_chunk_new(BUFSIZ);
    g_autoptr(GPtrArray) advice = g_ptr_array_new();
    g_autoptr(GError) litter = NULL;
    BtProver prover = {proving->adviser->work, .texts = texts};

    g_array_set_clear_func(proofs, clear_proof);
    BT_EACH (BtAdvice, it, proving->adviser->advice) {
        if (is_provable(it))
            g_ptr_array_add(advice, it);
    }
    if (advice->len == 0)
        return g_steal_pointer(&proofs);

    bt_signals_catch();
    bool ok = try_all(&prover, proving, advice, proofs, error);
    if (!bt_scratch_close(&prover.scratch, &litter))
        bt_warn("%s", litter->message);
    bt_place_clear(&prover.place);
    g_free(prover.source_dir);
    g_free(prover.binary_dir);
    g_free(prover.unit_of_item);
    bt_progress_clear();
    bt_signals_release();
    return ok ? g_steal_pointer(&proofs) : NULL;
}
