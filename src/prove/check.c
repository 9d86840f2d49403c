#include "prove/check.h"

#include "base/params.h"
#include "base/text.h"
#include "formats/evidence/depfile.h"
#include "formats/evidence/internal.h"
#include "prove/code.h"

#include <stdlib.h>
#include <unistd.h>

void bt_verdict_clear(BtVerdict *verdict)
{
    g_free(verdict->detail);
    g_free(verdict->file);
    *verdict = (BtVerdict){0};
}

/* Adds the real path of each file in the depfile of the unit's last run. */
static bool read_depfile(const BtScratch *scratch, const BtTrialUnit *unit, BtSide side,
                         GHashTable *paths, GError **error)
{
    g_autofree char *path = g_strconcat(unit->folder, "/out.d", NULL), *bytes = NULL;
    g_autofree char *folder = bt_overlay_path(scratch->overlays[side], unit->line->folder);
    g_autoptr(GPtrArray) targets = g_ptr_array_new(), inputs = g_ptr_array_new();

    if (!g_file_get_contents(path, &bytes, NULL, error))
        return false;
    g_autoptr(GString) text = g_string_new(bytes);
    if (!bt_depfile_parse(text, targets, inputs, error))
        return false;
    BT_EACH_POINTER (char, input, inputs) {
        g_autofree char *whole = g_build_filename(*input == '/' ? "/" : folder, input, NULL);
        char *real = realpath(whole, NULL);

        if (real)
            g_hash_table_add(paths, real);
    }
    return true;
}

bool bt_find_reads(const BtScratch *scratch, BtTrialUnit *unit, GError **error)
{
    g_autofree char *depfile = g_strconcat(unit->folder, "/out.d", NULL);
    g_auto(BtProcessResult) result = {0};
    const BtRun run = {BT_BEFORE, true, BT_CHOICES("-M"), .output = depfile};

    unit->reads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return bt_scratch_run(scratch, unit, run, &result, error) &&
           (!result.passed || read_depfile(scratch, unit, BT_BEFORE, unit->reads, error));
}

static void add_words(GPtrArray *words, const char *const *more)
{
    for (; *more; more++)
        g_ptr_array_add(words, (void *)*more);
}

/* *code stays NULL if it does not compile. */
static bool compile(const BtScratch *scratch, const BtTrialUnit *unit, BtSide side, bool optimises,
                    BtProcessResult *result, BtCode **code, GError **error)
{
    g_autofree char *path = g_strconcat(unit->folder, "/out", NULL), *assembly = NULL;
    g_autofree char *depfile = g_strconcat(path, ".d", NULL);
    g_autoptr(GPtrArray) words = g_ptr_array_new();

    add_words(words, BT_CHOICES("-S", "-g0", "-fno-lto", "-fno-verbose-asm", "-fno-sanitize=all",
                                "-MD", "-MF", depfile, "-Wno-builtin-macro-redefined",
                                "-D__TIME__=\"00:00:00\"", "-D__DATE__=\"Jan  1 2000\"",
                                "-D__TIMESTAMP__=\"Sat Jan  1 00:00:00 2000\""));
    /* <iostream> gives each file an initialiser, which one that uses no stream can do without. This
     * makes a function's declaration of it. */
    add_words(words, BT_CHOICES("-D__ioinit=__ioinit()"));
    if (!optimises)
        add_words(words, BT_CHOICES("-O0"));
    if (!unit->is_clang)
        add_words(words, BT_CHOICES("-ftoplevel-reorder", "-fno-keep-static-consts"));
    if (bt_equal(unit->line->language, "C") &&
        (side == BT_BEFORE || !unit->before.declares_implicitly))
        add_words(words, BT_CHOICES(side == BT_BEFORE ? "-Wimplicit-function-declaration"
                                                      : "-Werror=implicit-function-declaration"));
    if (side == BT_AFTER && unit->pch)
        add_words(words, BT_CHOICES("-include", unit->pch));
    g_ptr_array_add(words, NULL);
    if (!bt_scratch_run(scratch, unit, (BtRun){side, true, (const char *const *)words->pdata},
                        result, error))
        return false;
    if (!result->passed)
        return true;
    if (!g_file_get_contents(path, &assembly, NULL, error))
        return false;
    *code = bt_code_new(assembly, bt_overlay_top(scratch->overlays[side]));
    return unlink(path) == 0 || bt_fail_errno(error, "cannot remove %s", path);
}

static bool compile_baseline(const BtScratch *scratch, BtTrialUnit *unit, GError **error)
{
    g_auto(BtProcessResult) result = {0};
    g_autoptr(BtCode) code = NULL;

    /* Some code compiles only when it is optimised. */
    for (int optimises = 0; !code && optimises < 2; optimises++) {
        unit->before.needs_optimising = optimises;
        if (!compile(scratch, unit, BT_BEFORE, optimises, &result, &code, error))
            return false;
    }
    unit->before.is_known = true;
    unit->before.cpu_seconds = result.cpu_seconds;
    unit->before.declares_implicitly = strstr(result.output, "implicit-function-decl") != NULL;
    if (code)
        unit->before.code = bt_code_digest(code);
    else
        unit->before.error = bt_scratch_first_error(scratch, unit, result.output, NULL);
    return true;
}

static bool find_escape(const BtScratch *scratch, const BtTrialUnit *unit, BtVerdict *verdict,
                        GError **error)
{
    g_autoptr(GHashTable) reads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    if (!read_depfile(scratch, unit, BT_AFTER, reads, error))
        return false;
    BT_EACH_POINTER (char, path, scratch->edited) {
        if (!verdict->detail && g_hash_table_contains(reads, path)) {
            verdict->outcome = BT_PROOF_NOT_TRIED;
            verdict->detail =
                g_strdup("reads the file by a path that cannot be redirected to the scratch copy");
        }
    }
    return true;
}

/* Unoptimised code has functions that nothing calls, so the build's own optimising decides. */
static bool compare_optimised(const BtScratch *scratch, const BtTrialUnit *unit, BtVerdict *verdict,
                              GError **error)
{
    g_auto(BtProcessResult) result = {0};
    g_autoptr(BtCode) before = NULL, after = NULL;

    if (!compile(scratch, unit, BT_BEFORE, true, &result, &before, error) ||
        (before && !compile(scratch, unit, BT_AFTER, true, &result, &after, error)))
        return false;
    if (!after) {
        verdict->outcome = before ? BT_PROOF_FAILS : BT_PROOF_FAILS_BEFORE;
        verdict->detail = bt_scratch_first_error(scratch, unit, result.output, &verdict->file);
    } else if ((verdict->detail = g_strdup(bt_code_difference(before, after)))) {
        verdict->outcome = BT_PROOF_CHANGES_CODE;
    }
    return true;
}

bool bt_check_unit(const BtScratch *scratch, BtTrialUnit *unit, BtVerdict *verdict, GError **error)
{
    g_auto(BtProcessResult) result = {0};
    g_autoptr(BtCode) code = NULL;

    *verdict = (BtVerdict){.unit = unit};
    /* The sources that use a precompiled header are checked with its text. */
    if (bt_makes_pch(unit->line))
        return true;
    if (!unit->before.is_known && !compile_baseline(scratch, unit, error))
        return false;
    if (unit->before.error) {
        *verdict = (BtVerdict){BT_PROOF_FAILS_BEFORE, unit, g_strdup(unit->before.error)};
        return true;
    }
    if (!compile(scratch, unit, BT_AFTER, unit->before.needs_optimising, &result, &code, error))
        return false;
    if (!code) {
        verdict->outcome = BT_PROOF_FAILS;
        verdict->detail = bt_scratch_first_error(scratch, unit, result.output, &verdict->file);
        return true;
    }
    unit->likely_saving = unit->before.cpu_seconds - result.cpu_seconds;
    BtDigest digest = bt_code_digest(code);
    return find_escape(scratch, unit, verdict, error) &&
           (verdict->detail || bt_digest_equal(&digest, &unit->before.code) ||
            compare_optimised(scratch, unit, verdict, error));
}
