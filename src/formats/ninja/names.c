/* Guesses what commands did from the paths of their outputs, which is all that the log has.
 * CMake puts objects at DIR/CMakeFiles/TARGET.dir/[CONFIG/]SOURCE.o, and Meson at
 * DIR/OUTPUT.p/SOURCE.o, with '_' for each '/' of the source. */
#include "formats/ninja/log.h"

#include "base/each.h"
#include "base/text.h"
#include "formats/ninja/ninja.h"
#include "model/key.h"

#include <limits.h>

typedef struct {
    const char *extension, *kind, *cmake_type;
} FileType;

/* Of a command's outputs, the one that comes first here is the main one. */
static const FileType file_types[] = {
    {".o", "compile"},
    {".obj", "compile"},
    {".gch", "compile"},
    {".pch", "compile"},
    {".exe", "link", "EXECUTABLE"},
    {".elf", "link", "EXECUTABLE"},
    {".so", "link", "SHARED_LIBRARY"},
    {".dylib", "link", "SHARED_LIBRARY"},
    {".dll", "link", "SHARED_LIBRARY"},
    {".a", "link", "STATIC_LIBRARY"},
    {".lib", "link", "STATIC_LIBRARY"},
    {"", NULL, "EXECUTABLE"},
    {NULL},
};

static const struct {
    const char *language, *extensions;
} languages[] = {
    {"C", " .c "},
    {"C++", " .cc .cpp .cxx .c++ .C .cppm .ixx .hxx "},
    {"CUDA", " .cu "},
    {"HIP", " .hip "},
    {"Fortran", " .f .F .for .f90 .F90 .f95 .F95 .f03 .F03 .f08 .F08 "},
    {"Objective-C", " .m "},
    {"Objective-C++", " .mm "},
    {"ASM", " .s .S .asm "},
};

void *bt_ninja_find_relative(GHashTable *paths, const char *path)
{
    if (!bt_path_is_absolute(path) || strlen(path) >= PATH_MAX)
        return NULL;
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        void *value = g_hash_table_lookup(paths, slash + 1);
        if (value)
            return value;
    }
    return NULL;
}

/* *stem_length is that of the path without its extension and version. */
static const FileType *type_of(const char *path, size_t *stem_length)
{
    g_autoptr(GString) name = g_string_new(bt_path_name(path));
    const FileType *type = file_types;

    if (strpbrk(name->str, "0123456789") && !g_str_has_suffix(path, ".o"))
        bt_key_pattern(name, BT_STEP_COMMAND, bt_path_name(path));
    for (const char *version; (version = strrchr(name->str, '*')) && version > name->str;)
        g_string_erase(name, version - name->str - 1, 2);
    for (; *type->extension; type++) {
        size_t size = strlen(type->extension);
        if (name->len > size && !g_ascii_strcasecmp(name->str + name->len - size, type->extension))
            break;
    }
    *stem_length = (size_t)(bt_path_name(path) - path) + name->len - strlen(type->extension);
    return !*type->extension && strchr(name->str, '.') ? type + 1 : type;
}

static const char *language_of(const char *source)
{
    g_autofree char *word = g_strdup_printf(" %s ", bt_or(strrchr(source, '.'), ""));

    for (size_t i = 0; i < G_N_ELEMENTS(languages); i++) {
        if (strstr(languages[i].extensions, word))
            return languages[i].language;
    }
    return NULL;
}

/* Frees `text`. */
static const char *keep(BtNinjaLog *log, char *text)
{
    const char *kept = g_string_chunk_insert_const(log->strings, text);

    g_free(text);
    return kept;
}

/* Gives the path below the target's folder, or NULL. *top_length is that of DIR/. */
static const char *split_cmake(BtNinjaLog *log, const char *path, size_t *top_length,
                               const char **target)
{
    const char *files = strstr(path, "CMakeFiles/");
    const char *name = files ? files + strlen("CMakeFiles/") : NULL;
    const char *end = name ? strstr(name, ".dir/") : NULL;

    if (!end || end == name)
        return NULL;
    *top_length = (size_t)(files - path);
    *target = keep(log, g_strndup(name, (size_t)(end - name)));
    return end + strlen(".dir/");
}

static const char *split_meson(BtNinjaLog *log, const char *path, size_t *top_length,
                               const char **target)
{
    const char *end = strstr(path, ".p/");

    if (!end)
        return NULL;
    g_autofree char *output = g_strndup(path, (size_t)(end - path));
    *top_length = (size_t)(bt_path_name(output) - output);
    *target = keep(log, g_strdup(bt_path_name(output)));
    return end + strlen(".p/");
}

/* CMake spells ".." as "__". */
static const char *source_of(BtNinjaLog *log, const char *path, size_t top_length,
                             const char *object)
{
    GString *source = g_string_new_len(path, (gssize)top_length);

    for (; g_str_has_prefix(object, "__/"); object += strlen("__/")) {
        if (source->len == 0 || g_str_has_suffix(source->str, "../")) {
            g_string_append(source, "../");
        } else {
            g_string_truncate(source, source->len - 1);
            g_string_truncate(source, (size_t)(bt_path_name(source->str) - source->str));
        }
    }
    g_string_append_len(source, object, strrchr(object, '.') - object);
    return keep(log, g_string_free(source, false));
}

static void describe_object(BtNinjaLog *log, const char *path, BtCommand *command)
{
    static const char *const configs[] = {"Debug", "Release", "RelWithDebInfo", "MinSizeRel", NULL};
    g_autofree char *stem = g_strndup(path, (size_t)(strrchr(path, '.') - path));
    size_t top_length = 0;
    const char *object = split_cmake(log, path, &top_length, &command->target);

    command->language = language_of(stem);
    if (object) {
        g_autofree char *folder = g_strndup(object, strcspn(object, "/"));
        if (object[strlen(folder)] && g_strv_contains(configs, folder)) {
            object += strlen(folder) + 1;
            command->config = keep(log, g_steal_pointer(&folder));
        }
    } else if ((object = split_meson(log, path, &top_length, &command->target))) {
        log->is_meson = true;
        if (strchr(object, '_')) /* which may have been a '/' */
            return;
    }
    if (object && command->language)
        command->source = source_of(log, path, top_length, object);
}

/* The longest name comes first, since a target's own may have a version, as glib-2.0 does. */
static const char *linked_target(const BtNinjaLog *log, const char *path, size_t stem_length)
{
    g_autofree char *stem = g_strndup(path, PATH_MAX);
    const char *name = bt_path_name(stem), *target = NULL;

    for (size_t end = strlen(stem) + 1; !target && end-- > stem_length;) {
        if (end > stem_length && stem[end] && stem[end] != '.')
            continue;
        stem[end] = '\0';
        target = bt_or(g_hash_table_lookup(log->targets, name),
                       g_hash_table_lookup(log->targets, bt_or(bt_text_after(name, "lib"), name)));
    }
    return target;
}

static int compare_outputs(const void *a, const void *b)
{
    const char *left = *(const char *const *)a, *right = *(const char *const *)b;
    size_t length;
    int by_place = bt_path_is_absolute(left) - bt_path_is_absolute(right);
    int by_type = (int)(type_of(left, &length) - type_of(right, &length));

    if (by_place)
        return by_place;
    return by_type ? by_type : strcmp(left, right);
}

/* Sorted, since a rewritten log has them in any order and the first one is the command's key. */
static void tidy_outputs(BtNinjaLog *log, GPtrArray *outputs)
{
    g_autoptr(GHashTable) all = g_hash_table_new(g_str_hash, g_str_equal);

    BT_EACH_POINTER (char, path, outputs)
        g_hash_table_add(all, path);
    for (guint i = outputs->len; i-- > 0;) {
        const char *path = outputs->pdata[i];
        char *relative = bt_ninja_find_relative(all, path);

        if (!relative)
            continue;
        /* It is the build folder followed by another of the outputs. */
        log->binary_dir = keep(log, g_strndup(path, strlen(path) - strlen(relative) - 1));
        g_hash_table_add(log->customs, relative);
        g_ptr_array_remove_index_fast(outputs, i);
    }
    g_ptr_array_sort(outputs, compare_outputs);
}

static char *unversioned(const char *path, size_t stem_length, const FileType *type)
{
    return g_strdup_printf("%.*s%s", (int)stem_length, path, type->extension);
}

static void learn_target(BtNinjaLog *log, const char *path)
{
    BtCommand command = BT_COMMAND_INIT;

    if (bt_equal(type_of(path, &(size_t){0})->kind, "compile"))
        describe_object(log, path, &command);
    if (command.target)
        g_hash_table_add(log->targets, (void *)command.target);
}

static void learn_library(BtNinjaLog *log, const char *path)
{
    size_t stem_length;
    const FileType *type = type_of(path, &stem_length);

    if (type->cmake_type && strchr(bt_path_name(path), '.')) {
        const char *stem = keep(log, unversioned(path, stem_length, type));
        if (strlen(path) > strlen(bt_or(g_hash_table_lookup(log->libraries, stem), "")))
            g_hash_table_insert(log->libraries, (void *)stem, (void *)path);
    }
}

void bt_ninja_learn_names(BtNinjaLog *log, const GPtrArray *run)
{
    BT_EACH_POINTER (const BtNinjaEntry, entry, log->entries) {
        if (entry->outputs->len > 1)
            tidy_outputs(log, entry->outputs);
        learn_target(log, entry->outputs->pdata[0]);
    }
    BT_EACH_POINTER (const BtNinjaEntry, entry, run)
        learn_library(log, entry->outputs->pdata[0]);
}

/* Such as libz.so or libz.so.1, when there is a libz.so.1.3. */
static bool is_symlink(const BtNinjaLog *log, const char *path, size_t stem_length,
                       const FileType *type)
{
    g_autofree char *stem = unversioned(path, stem_length, type);
    const char *longest = g_hash_table_lookup(log->libraries, stem);
    size_t before_end =
        strlen(path) - (g_str_has_suffix(path, type->extension) ? strlen(type->extension) : 0);

    return longest && strlen(longest) > strlen(path) && strncmp(longest, path, before_end) == 0 &&
           strchr(".-", longest[before_end]);
}

/* For a file with no extension that is named after no target. */
static bool may_be_program(const BtNinjaLog *log, const BtNinjaEntry *entry)
{
    const char *path = entry->outputs->pdata[0];

    return !log->is_meson && bt_known(entry->mtime_ms) && !strstr(path, "CMakeFiles/") &&
           !strstr(path, "stamp") && !strchr(bt_path_name(path), '.');
}

const char *bt_ninja_describe(BtNinjaLog *log, const BtNinjaEntry *entry, BtCommand *command)
{
    const char *path = entry->outputs->pdata[0];
    size_t stem_length, top_length;
    const FileType *type = type_of(path, &stem_length);

    command->kind = entry->regenerates ? "configure" : "custom";
    if (entry->regenerates || g_hash_table_contains(log->customs, path))
        return NULL;
    if (bt_equal(type->kind, "compile")) {
        command->kind = type->kind;
        describe_object(log, path, command);
        return NULL;
    }
    if (split_cmake(log, path, &top_length, &command->target) ||
        split_meson(log, path, &top_length, &command->target) || !type->cmake_type)
        return NULL;
    command->target = linked_target(log, path, stem_length);
    if (is_symlink(log, path, stem_length, type))
        return NULL;
    if (type->kind || command->target || may_be_program(log, entry))
        command->kind = "link";
    return command->target ? type->cmake_type : NULL;
}

const char *bt_ninja_describe_path(GStringChunk *strings, const char *path, BtCommand *command)
{
    BtNinjaLog log = {.strings = strings};
    size_t stem_length, top_length;
    const FileType *type = type_of(path, &stem_length);

    command->kind = bt_or(type->kind, type->cmake_type ? "link" : "other");
    if (bt_equal(type->kind, "compile"))
        describe_object(&log, path, command);
    if (split_cmake(&log, path, &top_length, &command->target) || !type->cmake_type)
        return NULL;

    const char *name = bt_path_name(keep(&log, g_strndup(path, stem_length)));
    bool has_prefix =
        g_str_has_suffix(type->cmake_type, "_LIBRARY") && g_str_has_prefix(name, "lib");
    command->target = bt_nonempty(has_prefix ? name + strlen("lib") : name);
    return type->cmake_type;
}

char *bt_ninja_original_source(const char *source, const char *binary_dir)
{
    const char *path = bt_or(bt_path_below(binary_dir, source), bt_or(source, ""));
    const char *mark = g_strrstr(bt_path_name(path), "-pp.");

    if (!mark)
        return NULL;
    g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
    g_autofree char *object = g_strdup_printf("%.*s.o", (int)(mark - path), path);
    BtCommand command = BT_COMMAND_INIT;

    describe_object(&(BtNinjaLog){.strings = strings}, g_strdelimit(object, "\\", '/'), &command);
    return g_strdup(command.source);
}
