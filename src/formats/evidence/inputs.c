/* A compile's inputs come from the launcher's copy of its depfile, else from .ninja_deps, else from
 * the depfile itself. Each is taken only if it is from the same run. */
#include "base/digest.h"
#include "base/log.h"
#include "base/text.h"
#include "formats/evidence/depfile.h"
#include "formats/evidence/internal.h"
#include "formats/evidence/manifest.h"
#include "formats/evidence/ninja_deps.h"
#include "model/key.h"

enum { WORD_BITS = 64 };

/* What Ninja has left in one folder. */
typedef struct {
    char *folder;
    BtNinjaDeps *deps;      /* NULL if there are none */
    guint *files;           /* by the ids of `deps`; 0 until it is needed */
    GHashTable *statements; /* NULL until they are needed */
    bool has_precompiled, is_damaged;
} Ninja;

typedef struct {
    const BtPlace *place;
    BtInputFiles *files;
    GHashTable *ninjas; /* by the working folder as built */
    GString *text;
    GPtrArray *targets, *prerequisites;
    GArray *ids;
    guint without_depfile, lost;
    char *fault, *first_fault; /* of this compile, and of the first that was lost */
} Finder;

static void free_ninja(void *data)
{
    Ninja *ninja = data;

    g_free(ninja->folder);
    bt_ninja_deps_free(ninja->deps);
    g_free(ninja->files);
    g_clear_pointer(&ninja->statements, g_hash_table_unref);
    g_free(ninja);
}

static bool fail(Finder *finder, const char *path, const char *cause)
{
    if (!finder->fault)
        finder->fault = g_strdup_printf("%s: %s", path, cause);
    return false;
}

static Ninja *ninja_of(Finder *finder, const BtCompile *compile)
{
    Ninja *ninja = g_hash_table_lookup(finder->ninjas, compile->working_dir);

    if (ninja)
        return ninja;
    ninja = g_new0(Ninja, 1);
    g_hash_table_insert(finder->ninjas, (char *)compile->working_dir, ninja);
    ninja->folder = compile->ninja_dir
                        ? g_strdup(compile->ninja_dir)
                        : bt_place_imported_path(finder->place, compile->working_dir);

    g_autofree char *path = g_strconcat(ninja->folder, "/.ninja_deps", NULL);
    g_autoptr(GError) failure = NULL;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return ninja;
    FILE *file = fopen(path, "re");
    if (file)
        ninja->deps = bt_ninja_deps_new(file, &failure);
    else
        bt_fail_errno(&failure, "it cannot be read");
    if (failure)
        bt_note("%s: %s", path, failure->message);
    ninja->is_damaged = failure != NULL;

    const GPtrArray *paths = ninja->deps ? bt_ninja_deps_paths(ninja->deps) : NULL;
    for (guint i = 0; paths && i < paths->len; i++)
        ninja->has_precompiled |= g_str_has_suffix(paths->pdata[i], ".gch");
    return ninja;
}

static bool from_ninja(Finder *finder, const BtCompile *compile, GArray *inputs)
{
    Ninja *ninja = ninja_of(finder, compile);
    const char *output =
        bt_or(bt_path_below(compile->working_dir, compile->output), compile->output);
    int64_t written_ms;

    if (!ninja->deps || !bt_ninja_deps_find(ninja->deps, output, finder->ids, &written_ms))
        return ninja->is_damaged && fail(finder, output, "its entry in .ninja_deps is missing");
    if (!bt_compile_wrote_at(compile, written_ms))
        return fail(finder, output, "its entry in .ninja_deps is from another run");

    const GPtrArray *paths = bt_ninja_deps_paths(ninja->deps);
    if (!ninja->files)
        ninja->files = g_new0(guint, paths->len);
    BT_EACH (guint32, id, finder->ids) {
        if (!ninja->files[*id])
            ninja->files[*id] = bt_input_files_find(finder->files, compile, paths->pdata[*id]);
        *id = ninja->files[*id];
    }
    g_array_append_vals(inputs, finder->ids->data, finder->ids->len);
    return true;
}

static bool from_text(Finder *finder, const BtCompile *compile, const char *name, GArray *inputs)
{
    g_autoptr(GError) failure = NULL;

    if (!bt_depfile_parse(finder->text, finder->targets, finder->prerequisites, &failure))
        return fail(finder, name, failure->message);

    guint first = inputs->len;
    BT_EACH_POINTER (const char, path, finder->prerequisites) {
        /* gfortran lists a module that the file both makes and uses. */
        if (!compile->is_fortran ||
            !g_ptr_array_find_with_equal_func(finder->targets, path, g_str_equal, NULL))
            g_array_append_vals(inputs, &(guint){bt_input_files_find(finder->files, compile, path)},
                                1);
    }
    return inputs->len > first;
}

static bool from_copy(Finder *finder, const BtCompile *compile, GArray *inputs)
{
    const char *path = compile->depfile_copy;
    g_autoptr(GError) failure = NULL;
    struct stat status;

    if (!path)
        return false;
    if (!bt_read_plain_file(path, finder->text, &status, &failure))
        return fail(finder, path, failure->message);

    int64_t start_us = g_ascii_strtoll(bt_or(bt_text_after(finder->text->str, "# "), ""), NULL, 10);
    if (status.st_size != compile->depfile_copy_size || start_us != compile->launched_us)
        return fail(finder, path, "it is damaged, or from another run");
    return from_text(finder, compile, path, inputs);
}

static bool from_depfile(Finder *finder, const BtCompile *compile, const char *name, GArray *inputs)
{
    g_autofree char *built = bt_path_from(compile->working_dir, name);
    g_autofree char *path = bt_place_imported_path(finder->place, built);
    g_autoptr(GError) failure = NULL;
    struct stat status;

    if (!bt_read_plain_file(path, finder->text, &status, &failure))
        return (failure->code != BT_ERROR_NOT_FOUND || compile->depfile) &&
               fail(finder, path, failure->message);
    if (!bt_compile_wrote_at(compile, bt_file_time_ms(status.st_mtim)))
        return fail(finder, path, "it is from another run");
    return from_text(finder, compile, path, inputs);
}

/* Where the launcher has not said, the depfile is named after the output in one of two ways. */
static bool from_depfile_in_place(Finder *finder, const BtCompile *compile, GArray *inputs)
{
    if (compile->is_launched)
        return compile->depfile && !compile->depfile_copy &&
               from_depfile(finder, compile, compile->depfile, inputs);

    const char *dot = strrchr(compile->output, '.');
    g_autofree char *appended = g_strconcat(compile->output, ".d", NULL);
    g_autofree char *replaced =
        dot ? g_strdup_printf("%.*s.d", (int)(dot - compile->output), compile->output) : NULL;
    return from_depfile(finder, compile, appended, inputs) ||
           (replaced && from_depfile(finder, compile, replaced, inputs));
}

static bool find_listed(Finder *finder, const BtCompile *compile, GArray *inputs)
{
    guint first = inputs->len;

    if (!from_copy(finder, compile, inputs) && !from_ninja(finder, compile, inputs) &&
        !from_depfile_in_place(finder, compile, inputs))
        return false;
    for (guint i = first; i < inputs->len; i++)
        bt_input_files_read_by(finder->files, g_array_index(inputs, guint, i), compile);
    return true;
}

/* Whether one of the inputs is a file of that name, in any folder. */
static bool lists(const Finder *finder, const GArray *inputs, const char *name)
{
    BT_EACH (const guint, input, inputs) {
        if (bt_equal(bt_path_name(bt_input_files_path(finder->files, *input)), bt_path_name(name)))
            return true;
    }
    return false;
}

/* It may have been made by an earlier build, so only its own mtime dates its compile. */
static void add_precompiled(Finder *finder, const BtCompile *user, const char *path, GArray *inputs)
{
    g_autofree char *now = bt_place_current_path(finder->place, path);
    BtCompile compile = {.working_dir = user->working_dir, .output = path};
    struct stat status;

    if (stat(now, &status) == 0 && bt_file_time_ms(status.st_mtim) <= user->read_ms) {
        compile.end_ms = compile.read_ms = bt_file_time_ms(status.st_mtim);
        if (find_listed(finder, &compile, inputs))
            return;
    }
    guint unknown = bt_input_files_unknown(finder->files, path);
    bt_input_files_read_by(finder->files, unknown, user);
    g_array_append_val(inputs, unknown);
}

/* GCC lists neither a precompiled header nor what is in it. Only the first header can be one. */
static void find_precompiled(Finder *finder, const BtCompile *compile, GArray *inputs)
{
    guint index = g_array_index(inputs, guint, 0);
    const BtInputFile *source = bt_input_files_get(finder->files, index);
    const char *first = source->include_count ? source->includes[0].name : NULL;
    g_autofree char *name = first ? g_strndup(first + 1, MAX(strlen(first), 2) - 2) : NULL;
    g_autofree char *forced = NULL;

    if (!(compile->line && strstr(compile->line, "-include")) &&
        (!name || lists(finder, inputs, name)))
        return;
    g_autoptr(GPtrArray) folders = bt_search_folders(compile, &forced);
    const char *header = forced ? forced : name;
    if (!header || lists(finder, inputs, header))
        return;
    g_autofree char *folder = g_path_get_dirname(bt_input_files_path(finder->files, index));
    g_autofree char *precompiled = g_strconcat(header, ".gch", NULL);
    g_autofree char *path =
        bt_search(folders, finder->place, forced ? compile->working_dir : folder, precompiled);
    if (!path && forced) /* it is gone */
        path = bt_path_from(compile->working_dir, precompiled);
    if (path)
        add_precompiled(finder, compile, path, inputs);
}

enum { STATEMENT_SOURCE, STATEMENT_LINE, STATEMENT_TEXTS };

/* Only of Fortran, and of what has to do with one of GCC's precompiled headers. */
static void keep_statement(void *statements, const BtStatement *statement)
{
    const char *output = statement->outputs->pdata[0];
    bool is_wanted = g_str_has_prefix(statement->rule, "Fortran_COMPILER") ||
                     g_str_has_prefix(statement->rule, "fortran_COMPILER") ||
                     strstr(output, ".gch");

    BT_EACH_POINTER (const char, input, statement->inputs)
        is_wanted |= strstr(input, ".gch") != NULL;
    if (!is_wanted)
        return;

    char **texts = g_new0(char *, STATEMENT_TEXTS + 1);
    texts[STATEMENT_SOURCE] = g_strdup(statement->inputs->len ? statement->inputs->pdata[0] : "");
    texts[STATEMENT_LINE] = bt_statement_values(statement);
    g_hash_table_replace(statements, g_strdup(output), texts);
}

/* Ninja's log has no command lines. */
static void add_line(Finder *finder, BtCompile *compile)
{
    Ninja *ninja = ninja_of(finder, compile);

    if (compile->line || !(compile->is_fortran || ninja->has_precompiled))
        return;
    if (!ninja->statements) {
        g_autoptr(GError) failure = NULL;

        ninja->statements =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_strfreev);
        if (!bt_manifest_read(ninja->folder, "build.ninja", keep_statement, ninja->statements,
                              &failure) &&
            failure->code != BT_ERROR_NOT_FOUND)
            bt_note("%s", failure->message);
    }

    char *const *statement = g_hash_table_lookup(ninja->statements, compile->output);
    if (statement) {
        compile->line = statement[STATEMENT_LINE];
        compile->source = bt_nonempty(statement[STATEMENT_SOURCE]);
    }
}

/* The starts that are derived from Ninja's log are early, by as long as Ninja took to see a
 * command end. A file that was edited just before the build must not count as changed since. */
static void allow_for_early_start(const Finder *finder, BtCompile *compile)
{
    enum { MOST_EARLY_MS = 250 };
    g_autofree char *built = bt_path_from(compile->working_dir, compile->output);
    g_autofree char *path = bt_place_current_path(finder->place, built);
    struct stat status;

    if (stat(path, &status) == 0)
        compile->read_ms = CLAMP(bt_file_time_ms(status.st_mtim) - 1, compile->start_ms,
                                 compile->start_ms + MOST_EARLY_MS);
}

static bool find(Finder *finder, const BtCompile *given, GArray *inputs)
{
    BtCompile compile = *given;

    if (compile.ninja_dir && !compile.line)
        allow_for_early_start(finder, &compile);
    add_line(finder, &compile);
    if (find_listed(finder, &compile, g_array_set_size(inputs, 0))) {
        if (!compile.is_fortran && finder->place->is_here)
            find_precompiled(finder, &compile, inputs);
        return true;
    }
    if (compile.is_fortran)
        return bt_fortran_inputs(finder->place, finder->files, &compile, inputs);
    if (!finder->fault && compile.ninja_dir && !ninja_of(finder, &compile)->deps)
        fail(finder, compile.ninja_dir, "it has no .ninja_deps");
    if (finder->fault && finder->lost++ == 0)
        finder->first_fault = g_strdup(finder->fault);
    /* Assemblers write none. */
    finder->without_depfile += !finder->fault && (compile.is_launched || compile.ninja_dir) &&
                               !g_str_has_suffix(bt_or(compile.source, ""), ".s");
    return false;
}

/* Sorts through a bitmap, which also drops repeats and is many times faster than qsort. It
 * leaves `bits` clear. */
static GArray *sort_inputs(GArray *bits, GArray *inputs)
{
    guint *items = (guint *)(void *)inputs->data, count = 0;

    for (guint i = 0; i < inputs->len; i++) {
        if (items[i] / WORD_BITS >= bits->len)
            g_array_set_size(bits, items[i] / WORD_BITS + 1);
        g_array_index(bits, guint64, items[i] / WORD_BITS) |= UINT64_C(1) << items[i] % WORD_BITS;
    }
    for (guint i = 0; i < bits->len; i++) {
        for (guint64 *word = &g_array_index(bits, guint64, i); *word; *word &= *word - 1)
            items[count++] = i * WORD_BITS + (guint)__builtin_ctzll(*word);
    }
    return g_array_set_size(inputs, count);
}

static guint add_set(GPtrArray *sets, GHashTable *indices, const GArray *inputs)
{
    g_autoptr(GBytes) set = bt_input_set_pack((guint *)(void *)inputs->data, inputs->len);

    if (!g_hash_table_contains(indices, set)) {
        g_hash_table_insert(indices, set, GUINT_TO_POINTER(sets->len));
        g_ptr_array_add(sets, g_bytes_ref(set));
    }
    return GPOINTER_TO_UINT(g_hash_table_lookup(indices, set));
}

GPtrArray *bt_find_inputs(const BtPlace *place, BtInputFiles *files, GArray *compiles)
{
    g_autoptr(GHashTable) ninjas =
        g_hash_table_new_full(bt_text_hash, g_str_equal, NULL, free_ninja);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GPtrArray) targets = g_ptr_array_new();
    g_autoptr(GPtrArray) prerequisites = g_ptr_array_new();
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(guint32));
    g_autoptr(GArray) inputs = g_array_new(false, false, sizeof(guint));
    g_autoptr(GArray) bits = g_array_new(false, true, sizeof(guint64));
    g_autoptr(GHashTable) indices = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    GPtrArray *sets = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    Finder *finder = &(Finder){place, files, ninjas, text, targets, prerequisites, ids};
    guint done = 0;

    g_ptr_array_add(sets, NULL);
    BT_EACH (BtCompile, compile, compiles) {
        bt_progress("Reading inputs: %u of %u compiles", done++, compiles->len);
        if (compile->working_dir && find(finder, compile, inputs))
            compile->evidence.set = add_set(sets, indices, sort_inputs(bits, inputs));
        g_clear_pointer(&finder->fault, g_free);
    }
    if (finder->without_depfile > 0)
        bt_note("%u %s no depfile, so a slow-down cannot be traced to a header; add -MD to "
                "CFLAGS and CXXFLAGS",
                finder->without_depfile,
                finder->without_depfile == 1 ? "compile wrote" : "compiles wrote");
    if (finder->lost > 0)
        bt_note("The inputs of %u %s are not recorded (%s)", finder->lost,
                finder->lost == 1 ? "compile" : "compiles", finder->first_fault);
    g_free(finder->first_fault);
    return sets;
}
