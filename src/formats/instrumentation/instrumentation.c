#include "formats/instrumentation/instrumentation.h"

#include "base/each.h"
#include "base/params.h"
#include "base/text.h"
#include "formats/cmake_cache.h"
#include "formats/instrumentation/data_dir.h"
#include "formats/instrumentation/snippet.h"
#include "formats/json_fields.h"
#include "formats/json_read.h"
#include "formats/json_write.h"
#include "model/key.h"

#include <stdlib.h>

#define CONTENT_FOLDER "content/"

enum { DATA_VERSION = 1 };

static json_t *parse(BtInput *input, GError **error)
{
    const char *const *fields = BT_CHOICES(
        "version", "snippets", "buildDir", "dataDir", "hook", "staticSystemInformation", "targets",
        "cmakeContent", "role", "command", "workingDir", "result", "timeStart", "duration",
        "target", "targetType", "targetLabels", "source", "language", "config", "outputs",
        "outputSizes", "testName", "stdout", "stderr", "dynamicSystemInformation");
    g_autoptr(json_t) document = bt_json_load(input, fields, error);
    const json_t *major = json_object_get(json_object_get(document, "version"), "major");

    if (json_number_value(major) <= DATA_VERSION)
        return g_steal_pointer(&document);
    bt_fail(error, BT_ERROR_INPUT, "%s: only version %d of CMake's instrumentation is read",
            bt_input_name(input), DATA_VERSION);
    return NULL;
}

static json_t *load(const char *path, GError **error)
{
    g_autoptr(BtInput) input = bt_input_open(path, error);

    return input ? parse(input, error) : NULL;
}

/* NULL unless the data folder lies where CMake wrote it. */
static char *build_folder(const char *data_dir)
{
    g_autofree char *real = data_dir ? realpath(data_dir, NULL) : NULL;

    return real && g_str_has_suffix(real, BT_INSTRUMENTATION_DATA)
               ? g_strndup(real, strlen(real) - strlen(BT_INSTRUMENTATION_DATA))
               : NULL;
}

/* Only the build's CMakeCache.txt names the source folder. Either folder may be NULL. */
static void give_folders(BtSink *sink, const char *top, const char *binary_dir)
{
    g_autofree char *source_dir = top ? bt_cmake_source_dir(top) : NULL;
    g_autofree char *cached_dir = top ? bt_cmake_binary_dir(top) : NULL;

    if (source_dir || binary_dir || cached_dir)
        sink->folders(sink, source_dir, bt_or(binary_dir, cached_dir));
}

/* Gives those in the set `wanted`, or all if that is NULL. */
static bool give_targets(BtSink *sink, const json_t *content, GHashTable *wanted, const char *file,
                         GError **error)
{
    json_t *targets = json_object_get(content, "targets");
    g_autoptr(GError) fault = NULL;

    for (void *at = json_object_iter(targets); at; at = json_object_iter_next(targets, at)) {
        const json_t *entry = json_object_iter_value(at);
        g_autofree const char **labels = bt_json_get_texts(entry, "labels", &fault);
        BtTarget target = {json_object_iter_key(at), bt_json_get_text(entry, "type", &fault),
                           .labels = labels};

        if (*target.name && (!wanted || g_hash_table_contains(wanted, target.name)))
            sink->target(sink, &target);
    }
    return !fault || bt_fail(error, BT_ERROR_INPUT, "%s: %s", file, fault->message);
}

/* The one above the index, or its own, in case the files were copied. Else the one that it names.
 */
static char *find_data_dir(const char *index_path, const json_t *index)
{
    const char *first = json_string_value(json_array_get(json_object_get(index, "snippets"), 0));
    g_autofree char *own = g_path_get_dirname(index_path);
    g_autofree char *above = g_build_filename(own, "..", NULL);
    const char *const folders[] = {above, own, bt_json_nonempty(index, "dataDir"), NULL};

    for (const char *const *folder = folders; *folder; folder++) {
        g_autofree char *path = g_build_filename(*folder, first, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_strdup(*folder);
    }
    return g_steal_pointer(&above);
}

/* A name ends with the time at which its command did. */
static int compare_snippet_names(const void *a, const void *b)
{
    const size_t time_length = strlen("2026-01-01T00-00-00-0000.json");
    const char *left = *(const char *const *)a, *right = *(const char *const *)b;
    int by_time = strcmp(left + MAX(strlen(left), time_length) - time_length,
                         right + MAX(strlen(right), time_length) - time_length);

    return by_time ? by_time : strcmp(left, right);
}

/* Lends the names, oldest first. NULL unless all are of files in the data folder itself. */
static GPtrArray *snippet_names(const json_t *index)
{
    const json_t *listed = json_object_get(index, "snippets");
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (size_t i = 0; i < json_array_size(listed); i++) {
        const char *name = json_string_value(json_array_get(listed, i));
        if (!bt_nonempty(name) || strchr(name, '/'))
            return NULL;
        g_ptr_array_add(names, (void *)name);
    }
    g_ptr_array_sort(names, compare_snippet_names);
    return json_is_array(listed) ? g_steal_pointer(&names) : NULL;
}

/* A copy of the folder may lack it, and then the targets only have no types. */
static bool add_content(BtSink *sink, const char *data_dir, const char *name, GHashTable *targets,
                        GError **error)
{
    if (!name || !g_str_has_prefix(name, CONTENT_FOLDER) ||
        strchr(name + strlen(CONTENT_FOLDER), '/'))
        return true;
    g_autofree char *path = g_build_filename(data_dir, name, NULL);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return true;
    g_autoptr(json_t) content = load(path, error);
    return content && give_targets(sink, content, targets, path, error);
}

static bool add_index(BtSink *sink, const BtInput *input, const json_t *index, GError **error)
{
    g_autoptr(GPtrArray) names = snippet_names(index);

    if (!names)
        return bt_fail(error, BT_ERROR_INPUT, "%s: \"snippets\" must be a list of file names",
                       bt_input_name(input));
    if (!bt_input_path(input))
        return bt_fail(error, BT_ERROR_INPUT,
                       "%s: an index only lists other files; give its path to `buildtrend import`",
                       bt_input_name(input));

    g_autofree char *data_dir = find_data_dir(bt_input_path(input), index);
    g_autoptr(GHashTable) targets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *content = NULL; /* of the newest configure */
    g_autofree char *top = build_folder(data_dir);
    give_folders(sink, top, bt_json_nonempty(index, "buildDir"));
    for (guint i = 0; i < names->len; i++) {
        if (i > 0 && bt_equal(names->pdata[i], names->pdata[i - 1]))
            continue;
        g_autofree char *path = g_build_filename(data_dir, names->pdata[i], NULL);
        g_autoptr(json_t) snippet = load(path, error);
        if (!snippet || !bt_snippet_give(snippet, path, top, sink, error))
            return false;

        const char *target = bt_json_nonempty(snippet, "target");
        if (target) {
            g_hash_table_add(targets, g_strdup(target));
            g_free(content);
            content = g_strdup(bt_json_nonempty(snippet, "cmakeContent"));
        }
    }
    return add_content(sink, data_dir, content, targets, error);
}

static bool add_document(BtSink *sink, const BtInput *input, const json_t *document, GError **error)
{
    if (json_object_get(document, "snippets"))
        return add_index(sink, input, document, error);
    if (json_object_get(document, "targets"))
        return give_targets(sink, document, NULL, bt_input_name(input), error);
    const char *path = bt_input_path(input);
    g_autofree char *data_dir = path ? g_path_get_dirname(path) : NULL;
    g_autofree char *top = build_folder(data_dir);
    give_folders(sink, top, NULL);
    return bt_snippet_give(document, bt_input_name(input), top, sink, error);
}

static bool read_file(BtInput *input, BtSink *sink, GError **error)
{
    g_autoptr(json_t) document = parse(input, error);
    BtPart part = BT_PART_INIT;

    if (!document || !add_document(sink, input, document, error))
        return false;

    g_autoptr(json_t) facts =
        bt_snippet_facts(json_object_get(document, "staticSystemInformation"));
    g_autoptr(GString) host = g_string_new(NULL);
    bt_json_append(host, facts);
    part.host = json_object_size(facts) > 0 ? host->str : NULL;
    return bt_format_give_part(sink, part, "instrumentation", input, error);
}

/* Whether `key` has a value that begins with one of the characters `openings`. */
static bool has_member(const char *head, const char *key, const char *openings)
{
    g_autofree char *pattern = g_strdup_printf("\"%s\"\\s*:\\s*[%s]", key, openings);

    return strstr(head, key) && g_regex_match_simple(pattern, head, G_REGEX_RAW, 0);
}

/* Keys are sorted, and a long command or output pushes the later ones out of the head. */
static bool recognises(const BtInput *input)
{
    const char *head = bt_input_head(input, NULL);

    if (*bt_skip_blanks(head) != '{')
        return false;
    return has_member(head, "cmakeContent", "\"n") ||
           (has_member(head, "role", "\"") && has_member(head, "result", "-0-9n") &&
            has_member(head, "duration", "0-9")) ||
           (has_member(head, "dataDir", "\"") && has_member(head, "hook", "\"")) ||
           (has_member(head, "custom", "{") && has_member(head, "targets", "{"));
}

const BtFormat bt_format_instrumentation = {"cmake-instrumentation", recognises, read_file};

void bt_instrumentation_drop_listed(GPtrArray *paths)
{
    g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint kept = 0;

    BT_EACH_POINTER (const char, path, paths) {
        if (!g_pattern_match_simple("index*.json*", bt_path_name(path)) ||
            !g_file_test(path, G_FILE_TEST_IS_REGULAR))
            continue;
        /* A bad index is reported when it is read. */
        g_autoptr(json_t) index = load(path, NULL);
        g_autoptr(GPtrArray) names = snippet_names(index);
        g_autofree char *data_dir = find_data_dir(path, index);
        for (guint i = 0; names && i < names->len; i++) {
            g_autofree char *snippet = g_build_filename(data_dir, names->pdata[i], NULL);
            char *real = realpath(snippet, NULL);
            if (real)
                g_hash_table_add(listed, real);
        }
    }
    if (g_hash_table_size(listed) == 0)
        return;
    for (guint i = 0; i < paths->len; i++) {
        char *path = paths->pdata[i];
        g_autofree char *real = realpath(path, NULL);
        if (!real || !g_hash_table_contains(listed, real)) {
            paths->pdata[i] = paths->pdata[kept];
            paths->pdata[kept++] = path;
        }
    }
    g_ptr_array_set_size(paths, (int)kept);
}
