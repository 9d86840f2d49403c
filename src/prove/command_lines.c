#include "prove/command_lines.h"

#include "base/params.h"
#include "base/text.h"
#include "formats/evidence/internal.h"
#include "formats/json_read.h"
#include "formats/walk.h"
#include "model/credential.h"
#include "model/key.h"
#include "prove/process.h"

#include <stdlib.h>

enum { MAX_NESTED_RESPONSE_FILES = 8 };

#define WRAPPERS "^(s?ccache|buildcache|distcc|icecc|pump|env|time|nice|buildtrend-launch)$"
#define COMPILERS                                                                                  \
    "(^|-)(cc|c\\+\\+|gcc|g\\+\\+|clang|clang\\+\\+|icx|icpx|mpi(cc|cxx|c\\+\\+))(-|$)"

static bool is_named(const char *pattern, const char *path)
{
    return g_regex_match_simple(pattern, bt_path_name(path), 0, 0);
}

static bool is_among(const char *word, const char *const *words)
{
    return g_strv_contains(words, word);
}

const char *bt_source_language(const char *path)
{
    const char *ending = bt_or(strrchr(bt_path_name(path), '.'), "");

    if (is_among(ending, BT_CHOICES(".cc", ".cpp", ".cxx", ".c++", ".cp", ".C", ".CPP")))
        return "CXX";
    return bt_equal(ending, ".c") ? "C" : NULL;
}

bool bt_makes_pch(const BtCommandLine *unit)
{
    return g_str_has_suffix(unit->output, ".gch") || g_str_has_suffix(unit->output, ".pch");
}

static void free_unit(void *data)
{
    BtCommandLine *unit = data;

    g_free(unit->folder);
    g_free(unit->source);
    g_free(unit->output);
    g_free(unit->compiler);
    g_free(unit->source_word);
    g_ptr_array_unref(unit->options);
    g_free(unit);
}

static bool is_real_program(const char *path)
{
    g_autofree char *real = realpath(path, NULL);

    return real && g_file_test(real, G_FILE_TEST_IS_REGULAR) &&
           g_file_test(real, G_FILE_TEST_IS_EXECUTABLE) && !is_named(WRAPPERS, real);
}

/* A wrapper that is called by a compiler's name runs the next program of that name in PATH. */
static char *locate(const char *folder, const char *word)
{
    g_auto(GStrv) folders = g_strsplit(bt_or(g_getenv("PATH"), "/bin:/usr/bin"), ":", -1);
    g_autofree char *given = strchr(word, '/') ? bt_path_from(folder, word) : NULL;

    if (given && (!g_file_test(given, G_FILE_TEST_EXISTS) || is_real_program(given)))
        return g_steal_pointer(&given);
    for (char **at = folders; *at; at++) {
        g_autofree char *path = g_build_filename(*at, bt_path_name(word), NULL);

        if (path[0] == '/' && is_real_program(path))
            return g_steal_pointer(&path);
    }
    return NULL;
}

/* What comes before a compiler's name is a wrapper, such as a script or `ctest --launch`. */
static char **find_compiler(char **words)
{
    char **first = NULL;

    for (char **word = words; *word && !bt_equal(*word, "-c"); word++) {
        if (**word == '-' || strchr(*word, '=') || is_named(WRAPPERS, *word))
            continue;
        if (is_named(COMPILERS, *word))
            return word;
        first = first ? first : word;
    }
    return first;
}

static void expand(GPtrArray *out, const char *folder, char **words, int depth)
{
    for (; *words && !is_among(*words, BT_CHOICES("&&", "||", ";", "|")); words++) {
        g_autofree char *path = **words == '@' ? bt_path_from(folder, *words + 1) : NULL;
        g_autoptr(GString) text = g_string_new(NULL);
        g_auto(GStrv) inner = NULL;
        struct stat status;

        /* If it cannot be read, the compiler will say so. */
        if (!path || depth == MAX_NESTED_RESPONSE_FILES ||
            !bt_read_plain_file(path, text, &status, NULL))
            g_ptr_array_add(out, g_strdup(*words));
        else if (g_shell_parse_argv(g_strdelimit(text->str, "\r", ' '), NULL, &inner, NULL))
            expand(out, folder, inner, depth + 1);
    }
}

/* How many words from here on name other files to write than those beside the object. A module
 * mapper names its own, so it goes too. */
static guint count_writing_words(char **word)
{
    static const char *const prefixes[] = {"-M",       "-Wp,-M",  "-save-temps",  "--save-temps",
                                           "-fmodule", "-fdeps-", "-ftime-trace="};

    if (word[1] && is_among(*word, BT_CHOICES("-MF", "-MT", "-MQ", "-MJ", "-dumpdir", "-dumpbase")))
        return 2;
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (g_str_has_prefix(*word, prefixes[i]))
            return 1;
    }
    return 0;
}

static bool read_words(BtCommandLine *unit, char **word)
{
    bool compiles = false;

    for (guint skipped; *word; word += MAX(skipped, 1)) {
        g_autofree char *path = bt_path_from(unit->folder, *word);

        unit->is_masked |= strstr(*word, BT_MASK) != NULL;
        if ((skipped = count_writing_words(word)))
            continue;
        if (bt_equal(*word, "-c")) {
            compiles = true;
        } else if (g_str_has_prefix(*word, "-o") && ((*word)[2] || word[1])) {
            skipped = (*word)[2] ? 1 : 2;
            g_free(unit->output);
            unit->output = bt_path_from(unit->folder, bt_or(*word + 2, word[1]));
        } else if (!unit->source_word && bt_equal(path, unit->source)) {
            unit->source_word = g_strdup(*word);
        } else {
            g_ptr_array_add(unit->options, g_strdup(*word));
        }
    }
    if (!unit->output) {
        const char *name = bt_path_name(unit->source), *dot = strrchr(name, '.');
        unit->output =
            g_strdup_printf("%s/%.*s.o", unit->folder, dot ? (int)(dot - name) : INT_MAX, name);
    }
    return unit->source_word && (compiles || bt_makes_pch(unit));
}

static char **words_of(const json_t *entry)
{
    const json_t *list = json_object_get(entry, "arguments");
    char **words = NULL;

    if (!json_is_array(list))
        return g_shell_parse_argv(bt_or(bt_json_text(entry, "command"), ""), NULL, &words, NULL)
                   ? words
                   : NULL;
    words = g_new0(char *, json_array_size(list) + 1);
    for (size_t i = 0; i < json_array_size(list); i++)
        words[i] = g_strdup(bt_or(json_string_value(json_array_get(list, i)), ""));
    return words;
}

/* Of a compilation database, or a launcher's record. It replaces an earlier one. */
static bool add_entry(void *units, json_t *entry, G_GNUC_UNUSED size_t line,
                      G_GNUC_UNUSED GError **error)
{
    const char *folder =
        bt_or(bt_json_text(entry, "directory"), bt_json_text(entry, "working_dir"));
    const char *source = bt_or(bt_json_text(entry, "file"), bt_json_text(entry, "source"));
    g_auto(GStrv) words = words_of(entry);
    char **compiler = words && source && folder && *folder == '/' ? find_compiler(words) : NULL;

    if (!compiler)
        return true;
    g_autoptr(GPtrArray) expanded = g_ptr_array_new_with_free_func(g_free);
    expand(expanded, folder, compiler + 1, 0);
    g_ptr_array_add(expanded, NULL);

    BtCommandLine *unit = g_new(BtCommandLine, 1);
    *unit = (BtCommandLine){.folder = bt_path_from("/", folder),
                            .source = bt_path_from(folder, source),
                            .compiler = locate(folder, *compiler),
                            .options = g_ptr_array_new_with_free_func(g_free),
                            .language = bt_source_language(source)};
    if (unit->language && strstr(bt_path_name(*compiler), "++"))
        unit->language = "CXX";
    if (read_words(unit, (char **)expanded->pdata))
        g_hash_table_replace(units, unit->output, unit);
    else
        free_unit(unit);
    return true;
}

static BtJsonUse use_entries(G_GNUC_UNUSED void *context, const BtJsonToken *token)
{
    return token->depth == 0 ? BT_JSON_ENTER : BT_JSON_KEEP;
}

/* Their names sort by time. The import has reported any that is damaged. */
static void read_records(GHashTable *units, const char *folder)
{
    g_autoptr(GPtrArray) files = bt_walk(folder);

    BT_EACH_POINTER (char, path, files) {
        g_autoptr(BtInput) input =
            g_str_has_suffix(path, ".json") ? bt_input_open(path, NULL) : NULL;

        if (input && g_str_has_prefix(bt_input_head(input, NULL), "{\"buildtrend_launch\""))
            bt_json_read(input, &(BtJsonVisitor){.take = add_entry, .context = units, .many = true},
                         NULL);
    }
}

static bool read_database(GHashTable *units, const char *folder, GError **error)
{
    const BtJsonVisitor visitor = {use_entries, add_entry, units};
    g_autofree char *database = g_build_filename(folder, "compile_commands.json", NULL);
    g_autofree char *manifest = g_build_filename(folder, "build.ninja", NULL);
    g_auto(BtProcessResult) ninja = {0};

    if (g_file_test(database, G_FILE_TEST_IS_REGULAR)) {
        g_autoptr(BtInput) input = bt_input_open(database, error);
        if (!input || !bt_json_read(input, &visitor, error))
            return false;
    }
    if (!g_file_test(manifest, G_FILE_TEST_IS_REGULAR))
        return true;
    /* This tool opens neither of Ninja's logs, and so writes nothing. */
    if (!bt_process_run(folder, (char *[]){"ninja", "-t", "compdb", "-x", NULL}, NULL, &ninja,
                        error))
        return false;
    const char *list = ninja.passed ? strstr(ninja.output, "[\n") : NULL;
    if (!list)
        return g_hash_table_size(units) > 0 ||
               bt_fail(error, BT_ERROR_INPUT, "%s: `ninja -t compdb` failed: %s", folder,
                       g_strstrip(ninja.output));
    return bt_json_read_text("ninja -t compdb", list, strlen(list), &visitor, error);
}

GHashTable *bt_command_lines_load(const char *folder, GError **error)
{
    g_autoptr(GHashTable) units = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_unit);

    /* The build tool's lines come last, since nothing is masked in them. */
    read_records(units, folder);
    if (!read_database(units, folder, error))
        return NULL;
    if (g_hash_table_size(units) > 0)
        return g_steal_pointer(&units);
    bt_fail(error, BT_ERROR_NOT_FOUND,
            "%s has no command lines; 'prove' takes them only from the launcher's records, "
            "compile_commands.json or build.ninja, and never from a store or a pack",
            folder);
    return NULL;
}
