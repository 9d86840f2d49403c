#include "formats/instrumentation/test_results.h"

#include "base/each.h"
#include "base/params.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "formats/instrumentation/data_dir.h"
#include "formats/json_read.h"
#include "formats/walk.h"
#include "model/key.h"

#include <sys/stat.h>

enum { FILE_CLOCK_MS = 10 }; /* how far a file's time may lag */

static double number(const json_t *snippet, const char *field)
{
    return json_number_value(json_object_get(snippet, field));
}

static int by_start(const void *a, const void *b)
{
    return BT_COMPARE(number(*(json_t *const *)a, "timeStart"),
                      number(*(json_t *const *)b, "timeStart"));
}

/* A snippet and a log quote a command differently. */
static char *identify(const char *name, const char *command, double start_ms)
{
    g_auto(GStrv) words = g_strsplit_set(bt_or(command, ""), "\"\\ \n", -1);
    g_autofree char *bare = g_strjoinv("", words);

    return g_strdup_printf("%s\n%s\n%.0f", bt_or(name, ""), bare, start_ms);
}

static char *identify_snippet(const json_t *snippet, bool with_start)
{
    return identify(bt_json_nonempty(snippet, "testName"), bt_json_nonempty(snippet, "command"),
                    with_start ? number(snippet, "timeStart") : 0);
}

/* One of CTest's logs, and the snippets of the call that wrote it: from `first` up to `end`. */
typedef struct {
    BtInput *input;
    guint first, end;
} Log;

static Log open_log(const char *build_dir, const char *name, const GPtrArray *snippets)
{
    g_autofree char *path = g_build_filename(build_dir, "Testing/Temporary", name, NULL);
    struct stat status;
    Log log = {stat(path, &status) == 0 && S_ISREG(status.st_mode) ? bt_input_open(path, NULL)
                                                                   : NULL};

    for (; log.input && log.end < snippets->len; log.end++) {
        if (number(snippets->pdata[log.end], "timeStart") >
            (double)(bt_file_time_ms(status.st_mtim) + FILE_CLOCK_MS))
            break;
        if (!json_object_get(snippets->pdata[log.end], "testName"))
            log.first = log.end;
    }
    return log;
}

/* A list outlives later calls that had no such tests. `listed` gets each "NUMBER:NAME", and each
 * name: as true, unless an exit code shows which of the tests of that name is meant. */
static Log read_list(Log log, const GPtrArray *snippets, json_t *listed)
{
    g_autoptr(GString) line = g_string_new(NULL);

    while (log.input && bt_input_read_line(log.input, line, NULL) > 0 && strchr(line->str, ':')) {
        json_object_set_new(listed, line->str, json_true());
        json_object_set_new(listed, strchr(line->str, ':') + 1, json_true());
    }
    for (guint i = log.first; i < log.end; i++) {
        const char *name = bt_or(bt_json_nonempty(snippets->pdata[i], "testName"), "");
        if (number(snippets->pdata[i], "result") != 0 && json_object_get(listed, name))
            json_object_set_new(listed, name, json_false());
    }
    g_clear_pointer(&log.input, bt_input_free);
    return log;
}

static void set_status(json_t *snippet, BtTestStatus status)
{
    json_object_set_new(snippet, "status", json_integer(status));
}

/* LastTest.log has every attempt of the newest call. `waiting` has their snippets, in order. */
static void read_attempts(BtInput *log, json_t *waiting, const json_t *skipped, json_t *unstarted)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) command = g_string_new(NULL);
    g_autoptr(json_t) test = json_object();
    bool in_output = false, in_command = false;

    while (bt_input_read_line(log, line, NULL) > 0) {
        const char *text = line->str, *name = bt_json_nonempty(test, "testName"), *rest;

        if (in_output || bt_equal(text, "Output:")) {
            in_output = !g_str_has_suffix(text, "<end of output>");
        } else if ((rest = bt_text_after(text, "Directory: "))) {
            json_object_set_new(test, "path", json_string(rest));
            in_command = false;
        } else if (in_command || g_str_has_prefix(text, "Command: ")) {
            g_string_append(command, in_command ? text : bt_text_after(text, "Command: "));
            in_command = true;
        } else if ((rest = bt_text_after(text + strspn(text, G_CSET_DIGITS "/"), " Test: "))) {
            g_autofree char *entry =
                g_strdup_printf("%.*s:%s", (int)strcspn(text, "/"), text, rest);
            json_object_clear(test);
            json_object_set_new(test, "testName", json_string(rest));
            set_status(test, json_object_get(skipped, entry) ? BT_TEST_NOT_RUN : BT_TEST_PASSED);
            g_string_truncate(command, 0);
        } else if (g_str_has_prefix(text, "Test Fail")) {
            set_status(test, BT_TEST_FAILED);
            json_object_set_new(test, "reason", json_boolean(g_str_has_suffix(text, ":")));
        } else if (name && g_str_has_suffix(text, "\" start time: ")) {
            json_array_append_new(unstarted, json_copy(test));
            json_object_clear(test);
        } else if (name && *text == '"' && strstr(text, "\" end time: ")) {
            g_autofree char *key = identify(name, command->str, 0);
            json_object_update(json_array_get(json_object_get(waiting, key), 0), test);
            json_array_remove(json_object_get(waiting, key), 0);
        }
    }
}

static void find_results(const char *build_dir, const GPtrArray *snippets)
{
    g_autoptr(json_t) failed = json_object();
    g_autoptr(json_t) skipped = json_object();
    g_autoptr(json_t) waiting = json_object();
    g_autoptr(json_t) unstarted = json_array();
    g_autoptr(GHashTable) later = g_hash_table_new_full(bt_text_hash, g_str_equal, g_free, NULL);
    Log fails = read_list(open_log(build_dir, "LastTestsFailed.log", snippets), snippets, failed);
    Log skips =
        read_list(open_log(build_dir, "LastTestsDisabled.log", snippets), snippets, skipped);
    Log all = open_log(build_dir, "LastTest.log", snippets);

    for (guint i = snippets->len; i-- > 0;) {
        json_t *snippet = snippets->pdata[i];
        const char *name = bt_json_nonempty(snippet, "testName");
        char *key = identify_snippet(snippet, false);
        bool is_last = g_hash_table_add(later, key);
        const json_t *fail =
            i >= fails.first && i < fails.end ? json_object_get(failed, name) : NULL;
        const json_t *skip =
            i >= skips.first && i < skips.end ? json_object_get(skipped, name) : NULL;

        if (i >= all.first && i < all.end && !json_object_get(waiting, key))
            json_object_set_new(waiting, key, json_array());
        if (i >= all.first && i < all.end)
            json_array_insert(json_object_get(waiting, key), 0, snippet);
        if (!name)
            g_hash_table_remove_all(later);
        else if (fail && (json_is_true(fail) || number(snippet, "result") != 0))
            set_status(snippet, BT_TEST_FAILED);
        else if (skip && (json_is_true(skip) || number(snippet, "result") != 0))
            set_status(snippet, BT_TEST_NOT_RUN);
        else if (is_last && i >= fails.first && i < all.end)
            set_status(snippet, BT_TEST_PASSED);
    }
    if (all.end > 0) {
        read_attempts(all.input, waiting, skips.end > all.first ? skipped : NULL, unstarted);
        json_object_set(snippets->pdata[all.first], "unstarted", unstarted);
    }
    g_clear_pointer(&all.input, bt_input_free);
}

/* A bad snippet is reported when it is read. */
static json_t *read_results(const char *build_dir)
{
    g_autofree char *data_dir = g_strconcat(build_dir, BT_INSTRUMENTATION_DATA, NULL);
    g_autoptr(GPtrArray) paths = bt_walk(data_dir);
    g_autoptr(GPtrArray) snippets = g_ptr_array_new_with_free_func((GDestroyNotify)json_decref);
    const char *const *fields = BT_CHOICES("testName", "command", "timeStart", "result");
    json_t *verdicts = json_object();

    BT_EACH_POINTER (const char, path, paths) {
        g_autoptr(BtInput) input = g_pattern_match_simple("*test-*", bt_path_name(path))
                                       ? bt_input_open(path, NULL)
                                       : NULL;
        json_t *snippet = input ? bt_json_load(input, fields, NULL) : NULL;
        if (snippet)
            g_ptr_array_add(snippets, snippet);
    }
    g_ptr_array_sort(snippets, by_start);
    find_results(build_dir, snippets);
    BT_EACH_POINTER (json_t, snippet, snippets) {
        g_autofree char *key = identify_snippet(snippet, true);
        json_object_set(verdicts, key, snippet);
    }
    return verdicts;
}

const json_t *bt_snippet_test_result(const char *build_dir, const json_t *snippet)
{
    /* Each snippet is an input of its own, and the logs are too long to be read for each. */
    static _Thread_local json_t *folders;
    g_autofree char *key = identify_snippet(snippet, true);

    folders = folders ? folders : json_object();
    if (build_dir && !json_object_get(folders, build_dir))
        json_object_set_new_nocheck(folders, build_dir, read_results(build_dir));
    return json_object_get(json_object_get(folders, build_dir), key);
}
