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

enum { MAX_WARNINGS = 20 };

typedef struct {
    BtTimings *timings;
    char *text; /* its line, so that saving neither parses nor loses anything */
} Entry;

struct BtHistory {
    char *path;
    GHashTable *entries; /* by key_of() */
    GPtrArray *damaged;  /* GBytes, one line each */
    bool changed;
};

/* What one input holds. It joins the history only when all of it has been read. */
typedef struct {
    GPtrArray *entries, *damaged;
    GPtrArray *causes; /* GError, of the first few damaged lines */
} Incoming;

static Entry *entry_new(BtTimings *timings, char *text)
{
    Entry *entry = g_new(Entry, 1);

    *entry = (Entry){timings, text};
    return entry;
}

static void entry_free(void *data)
{
    Entry *entry = data;

    if (!entry)
        return;
    bt_timings_free(entry->timings);
    g_free(entry->text);
    g_free(entry);
}

static bool is_newer_schema(const Entry *entry)
{
    return entry->timings->schema > BT_TIMINGS_SCHEMA;
}

static char *key_of(const Entry *entry)
{
    const BtPart *part = &entry->timings->part;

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

static int64_t first_seen_ms(const Entry *entry)
{
    const BtPart *part = &entry->timings->part;

    return bt_min_known(part->revision.first_seen_ms, part->start_ms);
}

/* The entry's line in our own spelling, with `first_ms` as its first_ts if that is news. */
static char *respell(const Entry *entry, int64_t first_ms)
{
    g_autoptr(json_t) record = bt_json_parse_own(entry->text);
    GString *text = g_string_new(NULL);

    if (first_ms < first_seen_ms(entry))
        json_object_set_new(record, "first_ts", json_real(bt_ms_to_seconds(first_ms)));
    bt_json_append(text, record);
    return g_string_free(text, false);
}

static void rewrite(Entry *entry, int64_t first_ms)
{
    char *text = respell(entry, first_ms);

    g_free(entry->text);
    entry->text = text;
    if (first_ms < first_seen_ms(entry))
        entry->timings->part.revision.first_seen_ms = first_ms;
}

static bool say_the_same(const Entry *a, const Entry *b, int64_t first_ms)
{
    if (bt_equal(a->text, b->text))
        return true;
    g_autofree char *left = respell(a, first_ms);
    g_autofree char *right = respell(b, first_ms);
    return bt_equal(left, right);
}

/* Takes `incoming`. */
static void merge_entry(BtHistory *history, Entry *incoming)
{
    g_autofree char *key = key_of(incoming);
    Entry *held = g_hash_table_lookup(history->entries, key);
    Entry *winner = incoming;

    if (held && held->timings->derived != incoming->timings->derived) {
        winner = held->timings->derived ? incoming : held;
    } else if (held) {
        int64_t first_ms = MIN(first_seen_ms(held), first_seen_ms(incoming));
        int64_t held_ms = held->timings->part.start_ms, new_ms = incoming->timings->part.start_ms;

        if (held_ms > new_ms || (held_ms == new_ms && say_the_same(held, incoming, first_ms)))
            winner = held;
        if (first_ms < first_seen_ms(winner)) {
            rewrite(winner, first_ms);
            history->changed = true;
        }
    }
    if (winner == held) {
        entry_free(incoming);
        return;
    }
    g_hash_table_replace(history->entries, g_steal_pointer(&key), incoming);
    history->changed = true;
}

static bool take_record(void *context, BtTimings *timings, const char *text, GError **error)
{
    Incoming *incoming = context;

    (void)error;
    g_ptr_array_add(incoming->entries, entry_new(timings, g_strdup(text)));
    return true;
}

static void take_damaged(void *context, const GString *line, const GError *cause)
{
    Incoming *incoming = context;

    g_ptr_array_add(incoming->damaged, g_bytes_new(line->str, line->len));
    if (incoming->causes->len < MAX_WARNINGS)
        g_ptr_array_add(incoming->causes, g_error_copy(cause));
}

static void set_aside(BtHistory *history, const char *name, const Incoming *incoming)
{
    g_autofree char *fate = history->path
                                ? g_strconcat("kept in ", history->path, BT_DAMAGED_SUFFIX, NULL)
                                : g_strdup("left out");

    for (guint i = 0; i < incoming->causes->len; i++)
        bt_warn("%s; the line is %s", ((GError *)incoming->causes->pdata[i])->message, fate);
    if (incoming->damaged->len > MAX_WARNINGS)
        bt_warn("%s: more damaged lines are %s, %u in all", name, fate, incoming->damaged->len);
    for (guint i = 0; i < incoming->damaged->len; i++)
        g_ptr_array_add(history->damaged, g_bytes_ref(incoming->damaged->pdata[i]));
}

/* `is_own` is for the history's own file, which may be empty or damaged throughout. */
static bool merge(BtHistory *history, BtInput *input, bool is_own, GError **error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(entry_free);
    g_autoptr(GPtrArray) damaged = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(GPtrArray) causes = g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free);
    Incoming incoming = {entries, damaged, causes};
    BtTimingsVisitor visitor = {take_record, take_damaged, &incoming, .expects_lines = is_own};
    const char *name = bt_input_name(input), *head = bt_input_head(input, NULL);
    bool may_be_history = is_own && *bt_skip_blanks(head) == '{';

    if (!bt_timings_file_read(input, &visitor, error))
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

    history->entries = g_hash_table_new_full(bt_text_hash, g_str_equal, g_free, entry_free);
    history->damaged = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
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
    if (!history)
        return;
    g_hash_table_unref(history->entries);
    g_ptr_array_unref(history->damaged);
    g_free(history->path);
    g_free(history);
}

bool bt_history_merge_record(BtHistory *history, const json_t *record, GError **error)
{
    BtTimings *timings = bt_timings_from_json(record, error);

    if (!timings)
        return false;
    GString *text = g_string_new(NULL);
    bt_json_append(text, record);
    merge_entry(history, entry_new(timings, g_string_free(text, false)));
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
    const Entry *left = *(Entry *const *)a, *right = *(Entry *const *)b;
    const BtPart *x = &left->timings->part, *y = &right->timings->part;
    int order = is_newer_schema(left) - is_newer_schema(right);

    order = order ? order : BT_COMPARE(x->start_ms, y->start_ms);
    order = order ? order : g_strcmp0(x->site, y->site);
    order = order ? order : g_strcmp0(x->name, y->name);
    order = order ? order : g_strcmp0(x->stamp, y->stamp);
    return order ? order : strcmp(left->text, right->text);
}

static GPtrArray *sorted_entries(const BtHistory *history)
{
    GPtrArray *entries = g_ptr_array_sized_new(g_hash_table_size(history->entries));
    GHashTableIter iter;
    void *entry;

    g_hash_table_iter_init(&iter, history->entries);
    while (g_hash_table_iter_next(&iter, NULL, &entry))
        g_ptr_array_add(entries, entry);
    g_ptr_array_sort(entries, compare_entries);
    return entries;
}

GPtrArray *bt_history_records(const BtHistory *history)
{
    g_autoptr(GPtrArray) entries = sorted_entries(history);
    GPtrArray *records = g_ptr_array_sized_new(entries->len);

    for (guint i = 0; i < entries->len && !is_newer_schema(entries->pdata[i]); i++)
        g_ptr_array_add(records, ((Entry *)entries->pdata[i])->timings);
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

/* Adds to the file those of `lines` that it does not have yet. */
static bool keep_damaged(const char *path, const GPtrArray *lines, GError **error)
{
    g_autoptr(GHashTable) kept =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autofree char *old = NULL;
    gsize old_size = 0;

    if (!is_missing(path) && !g_file_get_contents(path, &old, &old_size, NULL))
        return bt_fail_errno(error, "cannot read %s", path);
    g_autoptr(GString) text = g_string_new_len(old, (gssize)old_size);
    if (old_size > 0 && text->str[old_size - 1] != '\n')
        g_string_append_c(text, '\n');
    for (const char *at = text->str, *end = at + text->len; at < end;) {
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        g_hash_table_add(kept, g_bytes_new(at, (size_t)(newline - at)));
        at = newline + 1;
    }

    size_t size_before = text->len;
    for (guint i = 0; i < lines->len; i++) {
        gsize size;
        const char *line = g_bytes_get_data(lines->pdata[i], &size);
        if (g_hash_table_add(kept, g_bytes_ref(lines->pdata[i])))
            g_string_append_c(g_string_append_len(text, line, (gssize)size), '\n');
    }
    return text->len == size_before || bt_file_replace(path, text->str, text->len, true, error);
}

bool bt_history_save(BtHistory *history, GError **error)
{
    const char *path = history->path;

    g_return_val_if_fail(path, false);
    g_autofree char *damaged_path = g_strconcat(path, BT_DAMAGED_SUFFIX, NULL);
    if (history->damaged->len > 0 && !keep_damaged(damaged_path, history->damaged, error))
        return false;
    g_ptr_array_set_size(history->damaged, 0);
    if (!history->changed)
        return true;
    if (g_str_has_suffix(path, ".gz") || g_str_has_suffix(path, ".zst"))
        return bt_fail(error, BT_ERROR_INPUT,
                       "cannot add to %s: a history is written as plain text; unpack it", path);

    g_autoptr(GPtrArray) entries = sorted_entries(history);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < entries->len; i++)
        g_string_append_c(g_string_append(text, ((Entry *)entries->pdata[i])->text), '\n');
    history->changed = !bt_file_replace(path, text->str, text->len, true, error);
    return !history->changed;
}
