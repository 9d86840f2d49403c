#include "formats/history.h"

#include "base/file.h"
#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "formats/failures.h"
#include "formats/json_read.h"
#include "formats/json_write.h"
#include "formats/timings_file.h"
#include "formats/walk.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

struct BtHistory {
    char *path;
    GHashTable *entries; /* BtTimings, by key_of() */
    GString *damaged;    /* lines */
    bool changed;
};

static bool is_newer_schema(const BtTimings *entry)
{
    return entry->schema > BT_TIMINGS_SCHEMA;
}

static char *key_of(const BtTimings *entry)
{
    const BtPart *part = &entry->part;

    if (is_newer_schema(entry))
        return bt_digest_base64(part->digest);
    GString *key = g_string_new(NULL);
    bt_json_append_value(key, bt_text(part->revision.sha));
    bt_json_append_value(key, bt_text(part->site));
    bt_json_append_value(key, bt_text(part->name));
    if (!part->revision.sha)
        g_string_append(key, part->stamp);
    return g_string_free(key, false);
}

static int64_t first_seen_ms(const BtTimings *entry)
{
    const BtPart *part = &entry->part;

    return bt_min_known(part->revision.first_seen_ms, part->start_ms);
}

/* The entry's line in our own spelling, with `first_ms` as its first_ts if that is news. */
static char *respell(const BtTimings *entry, int64_t first_ms)
{
    g_autoptr(json_t) record = bt_json_parse_own(entry->text);

    if (first_ms < first_seen_ms(entry))
        json_object_set_new(record, "first_ts", json_real(bt_ms_to_seconds(first_ms)));
    return bt_json_dump(record);
}

static void rewrite(BtTimings *entry, int64_t first_ms)
{
    char *text = respell(entry, first_ms);

    g_free(entry->text);
    entry->text = text;
    if (first_ms < first_seen_ms(entry))
        entry->part.revision.first_seen_ms = first_ms;
}

static bool say_the_same(const BtTimings *a, const BtTimings *b, int64_t first_ms)
{
    if (bt_equal(a->text, b->text))
        return true;
    g_autofree char *left = respell(a, first_ms);
    g_autofree char *right = respell(b, first_ms);
    return bt_equal(left, right);
}

/* Takes `incoming`. */
static void merge_entry(BtHistory *history, BtTimings *incoming)
{
    g_autofree char *key = key_of(incoming);
    BtTimings *held = g_hash_table_lookup(history->entries, key);
    BtTimings *winner = incoming;

    if (held && held->derived != incoming->derived) {
        winner = held->derived ? incoming : held;
    } else if (held) {
        int64_t first_ms = MIN(first_seen_ms(held), first_seen_ms(incoming));
        int64_t held_ms = held->part.start_ms, new_ms = incoming->part.start_ms;

        if (held_ms > new_ms || (held_ms == new_ms && say_the_same(held, incoming, first_ms)))
            winner = held;
        if (first_ms < first_seen_ms(winner)) {
            rewrite(winner, first_ms);
            history->changed = true;
        }
    }
    if (winner == held) {
        bt_timings_free(incoming);
        return;
    }
    g_hash_table_replace(history->entries, g_steal_pointer(&key), incoming);
    history->changed = true;
}

static void set_aside(BtHistory *history, const char *name, const BtTimingsFile *incoming)
{
    g_autofree char *fate = history->path
                                ? g_strconcat("kept in ", history->path, BT_DAMAGED_SUFFIX, NULL)
                                : g_strdup("left out");

    for (guint i = 0; i < incoming->causes->len; i++)
        bt_warn("%s; the line is %s", ((GError *)incoming->causes->pdata[i])->message, fate);
    if (incoming->damaged_count > incoming->causes->len)
        bt_warn("%s: more damaged lines are %s, %u in all", name, fate, incoming->damaged_count);
    g_string_append_len(history->damaged, incoming->damaged->str, (gssize)incoming->damaged->len);
}

/* `is_own` is for the history's own file, which may be empty or damaged throughout. An input
 * joins the history only when all of it has been read. */
static bool merge(BtHistory *history, BtInput *input, bool is_own, GError **error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func((GDestroyNotify)bt_timings_free);
    g_autoptr(GString) damaged = g_string_new(NULL);
    g_autoptr(GPtrArray) causes = g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free);
    BtTimingsFile incoming = {is_own, entries, damaged, causes};
    const char *name = bt_input_name(input), *head = bt_input_head(input, NULL);
    bool may_be_history = is_own && *bt_skip_blanks(head) == '{';

    if (!bt_timings_file_read(input, &incoming, error))
        return false;
    if (entries->len == 0 && damaged->len > 0 && !may_be_history) {
        const GError *cause = causes->pdata[0];
        return bt_fail(error, (BtErrorCode)cause->code, "%s%s", cause->message,
                       is_own ? "; this file is not a history" : "");
    }
    if (entries->len == 0 && !is_own)
        return bt_fail(error, BT_ERROR_INPUT, "%s: it is empty", name);
    set_aside(history, name, &incoming);

    /* A history's lines stay as they are; a lone record is spelled the same however it came. */
    if (entries->len == 1 && !is_own)
        rewrite(entries->pdata[0], INT64_MAX);
    for (guint i = 0; i < entries->len; i++)
        merge_entry(history, g_steal_pointer(&entries->pdata[i]));
    if (is_own)
        history->changed = damaged->len > 0 || g_hash_table_size(history->entries) < entries->len;
    return true;
}

BtHistory *bt_history_new(void)
{
    BtHistory *history = g_new0(BtHistory, 1);

    history->entries =
        g_hash_table_new_full(bt_text_hash, g_str_equal, g_free, (GDestroyNotify)bt_timings_free);
    history->damaged = g_string_new(NULL);
    return history;
}

static bool is_missing(const char *path)
{
    struct stat status;

    return stat(path, &status) != 0 && errno == ENOENT;
}

BtHistory *bt_history_load(const char *path, GError **error)
{
    g_autoptr(BtHistory) history = bt_history_new();

    history->path = g_strdup(path);
    if (is_missing(path))
        return g_steal_pointer(&history);
    g_autoptr(BtInput) input = bt_input_open(path, error);
    return input && merge(history, input, true, error) ? g_steal_pointer(&history) : NULL;
}

void bt_history_free(BtHistory *history)
{
    g_hash_table_unref(history->entries);
    g_string_free(history->damaged, true);
    g_free(history->path);
    g_free(history);
}

bool bt_history_merge_record(BtHistory *history, const json_t *record, GError **error)
{
    BtTimings *timings = bt_timings_from_json(record, error);

    if (!timings)
        return false;
    timings->text = bt_json_dump(record);
    merge_entry(history, timings);
    return true;
}

bool bt_history_merge_input(BtHistory *history, BtInput *input, GError **error)
{
    return merge(history, input, false, error);
}

static bool merge_folder(BtHistory *history, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) files = bt_walk(folder);
    BtFailures failures = {0};
    bool found = false;

    for (guint i = 0; i < files->len; i++) {
        GError *failure = NULL;
        g_autoptr(BtInput) input = bt_input_open(files->pdata[i], &failure);

        if (input && !bt_format_timings.recognises(input))
            continue;
        found = true;
        if (input)
            merge(history, input, false, &failure);
        bt_failures_add(&failures, failure);
    }
    return found ? bt_failures_end(&failures, error)
                 : bt_fail(error, BT_ERROR_NOT_FOUND, "%s: no timings files in it", folder);
}

bool bt_history_merge_path(BtHistory *history, const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return merge_folder(history, path, error);
    g_autoptr(BtInput) input = bt_input_open(path, error);
    return input && merge(history, input, false, error);
}

/* Records of a newer schema come last. */
static int compare_entries(const void *a, const void *b)
{
    const BtTimings *left = *(BtTimings *const *)a, *right = *(BtTimings *const *)b;
    const BtPart *x = &left->part, *y = &right->part;
    int order = is_newer_schema(left) - is_newer_schema(right);

    order = order ? order : BT_COMPARE(x->start_ms, y->start_ms);
    order = order ? order : g_strcmp0(x->site, y->site);
    order = order ? order : g_strcmp0(x->name, y->name);
    order = order ? order : g_strcmp0(x->stamp, y->stamp);
    return order ? order : strcmp(left->text, right->text);
}

static GPtrArray *sorted_entries(const BtHistory *history)
{
    g_autoptr(GList) values = g_hash_table_get_values(history->entries);
    GPtrArray *entries = g_ptr_array_new();

    for (const GList *at = values; at; at = at->next)
        g_ptr_array_add(entries, at->data);
    g_ptr_array_sort(entries, compare_entries);
    return entries;
}

GPtrArray *bt_history_records(const BtHistory *history)
{
    GPtrArray *records = sorted_entries(history);

    while (records->len > 0 && is_newer_schema(records->pdata[records->len - 1]))
        g_ptr_array_remove_index(records, records->len - 1);
    return records;
}

bool bt_history_give(const BtHistory *history, const char *project, BtSink *sink, GError **error)
{
    g_autoptr(GPtrArray) records = bt_history_records(history);
    bool ok = true;

    for (guint i = 0; ok && i < records->len; i++)
        ok = bt_timings_give(records->pdata[i], project, sink, error);
    return bt_sink_finish(sink, ok, error);
}

/* Appends to `out`, if there is one, the lines that `seen` does not have yet. */
static void add_new_lines(GHashTable *seen, const GString *lines, GString *out)
{
    for (const char *at = lines->str, *next; at < lines->str + lines->len; at = next) {
        next = (const char *)memchr(at, '\n', (size_t)(lines->str + lines->len - at)) + 1;
        if (g_hash_table_add(seen, g_bytes_new(at, (size_t)(next - at))) && out)
            g_string_append_len(out, at, next - at);
    }
}

/* Adds to the file those of `lines` that it does not have yet. */
static bool keep_damaged(const char *path, const GString *lines, GError **error)
{
    g_autoptr(GHashTable) kept =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autofree char *old = NULL;
    gsize old_size = 0;

    if (!is_missing(path) && !g_file_get_contents(path, &old, &old_size, NULL))
        return bt_fail_errno(error, "cannot read %s", path);
    g_autoptr(GString) text = g_string_new_len(old, (gssize)old_size);
    if (old_size > 0 && old[old_size - 1] != '\n')
        old_size = g_string_append_c(text, '\n')->len;
    add_new_lines(kept, text, NULL);
    add_new_lines(kept, lines, text);
    return text->len == old_size || bt_file_replace(path, text->str, text->len, true, error);
}

bool bt_history_save(BtHistory *history, GError **error)
{
    const char *path = history->path;

    g_return_val_if_fail(path, false);
    g_autofree char *damaged_path = g_strconcat(path, BT_DAMAGED_SUFFIX, NULL);
    if (history->damaged->len > 0 && !keep_damaged(damaged_path, history->damaged, error))
        return false;
    g_string_truncate(history->damaged, 0);
    if (!history->changed)
        return true;
    if (g_str_has_suffix(path, ".gz") || g_str_has_suffix(path, ".zst"))
        return bt_fail(error, BT_ERROR_INPUT,
                       "cannot add to %s: a history is written as plain text; unpack it", path);

    g_autoptr(GPtrArray) entries = sorted_entries(history);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < entries->len; i++)
        g_string_append_c(g_string_append(text, ((BtTimings *)entries->pdata[i])->text), '\n');
    history->changed = !bt_file_replace(path, text->str, text->len, true, error);
    return !history->changed;
}
