#include "prove/scratch.h"

#include "base/parallel.h"
#include "base/params.h"
#include "base/text.h"
#include "formats/evidence/internal.h"
#include "model/mask.h"
#include "prove/edits.h"

#include <stdlib.h>

enum { LONGEST_ERROR = 400 };

static void free_unit(void *data)
{
    BtTrialUnit *unit = data;

    g_clear_pointer(&unit->reads, g_hash_table_unref);
    g_free(unit->folder);
    g_free(unit->before.error);
    g_free(unit);
}

static int by_output(const void *a, const void *b)
{
    return strcmp((*(BtTrialUnit *const *)a)->line->output,
                  (*(BtTrialUnit *const *)b)->line->output);
}

/* A script or an MPI wrapper may still call a cache or the launcher. */
static char **make_environment(const char *top)
{
    char **environment = g_get_environ();

    for (const char *const *name = BT_CHOICES("DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES",
                                              "CCACHE_STATSLOG", "CCACHE_LOGFILE");
         *name; name++)
        environment = g_environ_unsetenv(environment, *name);
    for (const char *const *name = BT_CHOICES("TMPDIR", "CCACHE_DIR", "BUILDTREND_LOG"); *name;
         name++)
        environment = g_environ_setenv(environment, *name, top, true);
    environment = g_environ_setenv(environment, "CCACHE_DISABLE", "1", true);
    environment = g_environ_setenv(environment, "SCCACHE_RECACHE", "1", true);
    return g_environ_setenv(environment, "LC_ALL", "C", true);
}

bool bt_scratch_open(BtScratch *scratch, GHashTable *units, const GPtrArray *roots, GError **error)
{
    g_autofree char *made = g_dir_make_tmp("buildtrend-prove-XXXXXX", error);
    g_autoptr(GList) all = g_hash_table_get_values(units);

    if (!made)
        return false;
    scratch->top = realpath(made, NULL);
    if (!scratch->top)
        return bt_fail_errno(error, "cannot use %s", made);
    scratch->environment = make_environment(scratch->top);
    scratch->is_clang = g_hash_table_new(g_str_hash, g_str_equal);
    scratch->units = g_ptr_array_new_with_free_func(free_unit);
    scratch->edited = g_ptr_array_new_with_free_func(g_free);
    for (const GList *at = all; at; at = at->next) {
        BtTrialUnit *unit = g_new(BtTrialUnit, 1);

        *unit = (BtTrialUnit){.line = at->data, .item = -1};
        unit->folder = g_strdup_printf("%s/units/%u", scratch->top, scratch->units->len);
        g_ptr_array_add(scratch->units, unit);
    }
    g_ptr_array_sort(scratch->units, by_output);
    /* Their names are equally long, as they end up in the code by __FILE__. */
    for (int side = 0; side < BT_SIDES; side++) {
        g_autofree char *top = g_strdup_printf("%s/%d", scratch->top, side);

        if (!(scratch->overlays[side] = bt_overlay_new(top, roots, error)))
            return false;
    }
    return true;
}

bool bt_scratch_close(BtScratch *scratch, GError **error)
{
    bool ok = !scratch->top || bt_remove_tree(scratch->top, error);

    for (int side = 0; side < BT_SIDES; side++)
        g_clear_pointer(&scratch->overlays[side], bt_overlay_free);
    g_clear_pointer(&scratch->top, g_free);
    g_clear_pointer(&scratch->environment, g_strfreev);
    g_clear_pointer(&scratch->is_clang, g_hash_table_unref);
    g_clear_pointer(&scratch->units, g_ptr_array_unref);
    g_clear_pointer(&scratch->edited, g_ptr_array_unref);
    return ok;
}

bool bt_scratch_edit(BtScratch *scratch, const GArray *edits, GError **error)
{
    g_autoptr(GPtrArray) earlier = scratch->edited;
    g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);

    scratch->edited = g_ptr_array_new_with_free_func(g_free);
    BT_EACH (const BtEdit, edit, edits) {
        if (g_hash_table_add(paths, (void *)edit->path))
            g_ptr_array_add(scratch->edited, g_strdup(edit->path));
    }
    BT_EACH_POINTER (char, path, earlier)
        g_hash_table_add(paths, path);

    g_autoptr(GList) all = g_hash_table_get_keys(paths);
    for (const GList *at = all; at; at = at->next) {
        g_autoptr(GString) text = bt_edits_apply(edits, at->data, error);

        if (!text || !bt_overlay_write(scratch->overlays[BT_AFTER], at->data, text, error))
            return false;
    }
    return true;
}

/* A macro's value stays, since it may end up in the code. */
static char *redirect(const BtOverlay *overlay, const char *word)
{
    return g_str_has_prefix(word, "-D") ? g_strdup(word) : bt_overlay_redirect(overlay, word);
}

/* Any file that the line names may be written by an option that we do not know. */
static bool detach_named(BtOverlay *overlay, const char *folder, const char *word, GError **error)
{
    g_autofree char *redirected = redirect(overlay, word);
    g_auto(GStrv) pieces = g_strsplit_set(redirected, "=,", -1);
    g_autofree char *whole = bt_path_from(folder, redirected);
    bool ok = bt_overlay_detach(overlay, whole, error);

    for (char **piece = pieces; ok && *piece; piece++) {
        g_autofree char *place = bt_path_from(folder, *piece);
        ok = bt_overlay_detach(overlay, place, error);
    }
    return ok;
}

static bool ask_compiler(BtScratch *scratch, BtTrialUnit *unit, GError **error)
{
    char *compiler = unit->line->compiler;
    g_auto(BtProcessResult) result = {0};

    if (!g_hash_table_contains(scratch->is_clang, compiler)) {
        if (!bt_process_run(scratch->top,
                            (char *[]){compiler, "-dM", "-E", "-xc", "/dev/null", NULL},
                            scratch->environment, &result, error))
            return false;
        g_hash_table_insert(scratch->is_clang, compiler,
                            strstr(result.output, "__clang__") ? compiler : NULL);
    }
    unit->is_clang = g_hash_table_lookup(scratch->is_clang, compiler) != NULL;
    return true;
}

bool bt_scratch_prepare(BtScratch *scratch, BtTrialUnit *unit, GError **error)
{
    if (unit->is_prepared)
        return true;
    if (g_mkdir_with_parents(unit->folder, 0700) != 0)
        return bt_fail_errno(error, "cannot make %s", unit->folder);
    for (int side = 0; side < BT_SIDES; side++) {
        BtOverlay *overlay = scratch->overlays[side];
        g_autofree char *folder = bt_overlay_path(overlay, unit->line->folder);

        if (!folder)
            return bt_fail(error, BT_ERROR_NOT_FOUND, "%s no longer exists", unit->line->folder);
        if (!detach_named(overlay, folder, unit->line->source_word, error))
            return false;
        BT_EACH_POINTER (char, word, unit->line->options) {
            if (!detach_named(overlay, folder, word, error))
                return false;
        }
    }
    return unit->is_prepared = ask_compiler(scratch, unit, error);
}

/* How many of the options from `index` on a plain run leaves out. */
static guint count_not_plain(const GPtrArray *options, guint index)
{
    char **word = (char **)options->pdata + index;

    if (index + 3 < options->len && bt_equal(word[0], "-Xclang") &&
        bt_equal(word[1], "-include-pch"))
        return 4;
    return g_str_has_prefix(*word, "-fprofile-") || g_str_has_prefix(*word, "-fcoverage-") ||
           g_str_has_suffix(*word, "-coverage") || g_str_has_prefix(*word, "-fsanitize-coverage");
}

bool bt_scratch_run(const BtScratch *scratch, const BtTrialUnit *unit, BtRun run,
                    BtProcessResult *result, GError **error)
{
    const BtOverlay *overlay = scratch->overlays[run.side];
    const GPtrArray *options = unit->line->options;
    g_autofree char *folder = bt_overlay_path(overlay, unit->line->folder);
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);

    if (!folder)
        return bt_fail(error, BT_ERROR_NOT_FOUND, "%s no longer exists", unit->line->folder);
    g_ptr_array_add(words, g_strdup(unit->line->compiler));
    for (guint i = 0, left_out; i < options->len; i += MAX(left_out, 1)) {
        if (!(left_out = run.is_plain ? count_not_plain(options, i) : 0))
            g_ptr_array_add(words, redirect(overlay, options->pdata[i]));
    }
    /* Or else GCC follows the links of system headers out of the overlay. */
    g_ptr_array_add(
        words, g_strdup(unit->is_clang ? "-Qunused-arguments" : "-fno-canonical-system-headers"));
    g_ptr_array_add(words, g_strdup("-fdiagnostics-color=never"));
    for (const char *const *word = run.options; *word; word++)
        g_ptr_array_add(words, g_strdup(*word));
    g_ptr_array_add(words,
                    run.source ? g_strdup(run.source) : redirect(overlay, unit->line->source_word));
    g_ptr_array_add(words, g_strdup("-o"));
    g_ptr_array_add(words,
                    run.output ? g_strdup(run.output) : g_strconcat(unit->folder, "/out", NULL));
    g_ptr_array_add(words, NULL);
    return bt_process_run(folder, (char **)words->pdata, scratch->environment, result, error);
}

char *bt_scratch_first_error(const BtScratch *scratch, const BtTrialUnit *unit, const char *output,
                             char **file)
{
    g_autofree char *valid = g_utf8_make_valid(output, -1);
    const char *start = bt_or(strstr(valid, "error: "), valid);

    while (start > valid && start[-1] != '\n')
        start--;
    g_autofree char *line = g_strndup(start, strcspn(start, "\n"));
    for (int side = 0; side < BT_SIDES; side++) {
        g_auto(GStrv) pieces = g_strsplit(line, bt_overlay_top(scratch->overlays[side]), -1);

        g_free(line);
        line = g_strjoinv("", pieces);
    }
    if (file) {
        g_autofree char *name = g_strndup(line, strcspn(line, ":"));
        g_autofree char *path = bt_path_from(unit->line->folder, name);
        *file = realpath(path, NULL);
    }
    g_autofree char *masked = bt_mask_text(line);
    return bt_text_shorten(bt_or(masked, bt_or(line, "the compiler failed with no message")),
                           LONGEST_ERROR);
}

typedef struct {
    bool (*work)(void *context, guint index, GError **error);
    void *context;
    GError **errors;
} Each;

static void work_on(void *context, guint index)
{
    const Each *each = context;

    each->work(each->context, index, &each->errors[index]);
}

bool bt_scratch_each(const BtScratch *scratch, guint count,
                     bool (*work)(void *context, guint index, GError **error), void *context,
                     GError **error)
{
    g_autofree GError **errors = g_new0(GError *, count);
    bool ok = true;

    bt_parallel(count, scratch->threads, work_on, &(Each){work, context, errors});
    for (guint i = 0; i < count; i++) {
        ok = ok && bt_check(errors[i], error);
        g_clear_error(&errors[i]);
    }
    return ok;
}
