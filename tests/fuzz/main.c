/* One libFuzzer program for all targets. libFuzzer ignores the flags that begin with "--". */
#include "fuzz.h"

#include "base/limits.h"
#include "base/text.h"
#include "formats/formats.h"
#include "formats/walk.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static FuzzTarget chosen;
static const char *seed_folder;

void fuzz_check_outcome(bool ok, const GError *error)
{
    if (ok) {
        g_assert_no_error(error);
        return;
    }
    g_assert_true(error && error->domain == BT_ERROR && *error->message);
    if (error->code == BT_ERROR_UNAVAILABLE)
        g_error("the input was taken for an outage: %s", error->message);
}

json_t *fuzz_parse_json(const GString *text)
{
    json_error_t fault;
    json_t *value = json_loadb(text->str, text->len,
                               JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &fault);

    if (!value)
        g_error("not JSON (%s): %s", fault.text, text->str);
    return value;
}

void fuzz_add_seed(const void *bytes, size_t size)
{
    g_autofree char *name = g_compute_checksum_for_data(G_CHECKSUM_SHA1, bytes, size);
    g_autofree char *path = g_build_filename(seed_folder, name, NULL);
    FILE *file = fopen(path, "wb");

    g_assert_true(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

static void seed_from_file(const char *path)
{
    g_autofree char *own_lines = g_strdup_printf("/seeds/%s.lines", chosen.name);
    g_autofree char *bytes = NULL;
    size_t size;

    g_assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    if (g_str_has_suffix(path, own_lines)) {
        g_auto(GStrv) lines = g_strsplit(bytes, "\n", -1);
        for (char **line = lines; *line; line++) {
            g_autofree char *seed = g_strcompress(*line);
            fuzz_add_seed(seed, strlen(seed));
        }
    } else if (chosen.seed) {
        chosen.seed(&chosen, bytes, size);
    }
}

static void write_seeds(void)
{
    static const char *const folders[] = {TESTS "/data", TESTS "/fuzz/seeds"};

    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autoptr(GPtrArray) paths = bt_walk(folders[i]);
        for (guint j = 0; j < paths->len; j++)
            seed_from_file(paths->pdata[j]);
    }
}

/* Lists the target if no name is wanted. */
static void offer(FuzzTarget target, const char *suffix, const char *wanted)
{
    g_autofree char *lower = g_ascii_strdown(target.name, -1);
    g_autofree char *name = g_strconcat(lower, suffix, NULL);

    g_strcanon(name, G_CSET_a_2_z G_CSET_DIGITS, '-');
    if (!wanted)
        puts(name);
    if (bt_equal(name, wanted)) {
        chosen = target;
        chosen.name = wanted;
    }
}

static void choose(const char *wanted)
{
    static const FuzzTarget *const tables[] = {fuzz_container_targets, fuzz_evidence_targets,
                                               fuzz_query_targets, fuzz_text_targets};

    for (size_t i = 0; bt_format_at(i); i++) {
        offer(fuzz_reader_target(bt_format_at(i), false), "", wanted);
        offer(fuzz_reader_target(bt_format_at(i), true), "-alone", wanted);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        for (const FuzzTarget *target = tables[i]; target->name; target++)
            offer(*target, "", wanted);
    }
}

static const char *flag(char **arguments, const char *prefix)
{
    while (*arguments && !g_str_has_prefix(*arguments, prefix))
        arguments++;
    return *arguments ? *arguments + strlen(prefix) : NULL;
}

/* GLib's own way to stop is SIGTRAP, for which libFuzzer saves no input. */
static void abort_on_warning(const char *domain, GLogLevelFlags level, const char *message,
                             void *context)
{
    g_log_default_handler(domain, level, message, context);
    if (level & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING))
        abort();
}

int LLVMFuzzerInitialize(G_GNUC_UNUSED int *argc, char ***argv)
{
    if (flag(*argv, "--list")) {
        choose(NULL);
        exit(0);
    }
    choose(bt_or(flag(*argv, "--target="), ""));
    if (!chosen.run) {
        fputs("Usage: buildtrend-fuzz --list\n"
              "       buildtrend-fuzz --target=NAME --write-seeds=FOLDER\n"
              "       buildtrend-fuzz --target=NAME [-LIBFUZZER_FLAG...] [FILE|FOLDER...]\n",
              stderr);
        exit(2);
    }
    g_log_set_default_handler(abort_on_warning, NULL);
    /* Low enough that small compressed inputs reach them, and quickly. */
    bt_limits.unpacked_bytes = 1 << 20;
    bt_limits.field_bytes = 1 << 18;
    seed_folder = flag(*argv, "--write-seeds=");
    if (seed_folder) {
        write_seeds();
        exit(0);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Not a GString, whose spare room would hide a read past the end from ASan. */
    g_autofree char *bytes = g_malloc(size + 1);

    memcpy(bytes, data, size);
    bytes[size] = '\0';
    chosen.run(&chosen, bytes, size);
    return 0;
}
