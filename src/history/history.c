#include "history/history.h"

#include "base/file.h"
#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "formats/failures.h"
#include "formats/json_read.h"
#include "formats/json_write.h"
#include "formats/timings_file.h"
#include "formats/walk.h"
#include "history/damaged.h"
#include "model/legs.h"
#include "model/mask.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Where a record comes from. A tie between two goes to the later of these. */
typedef enum { FROM_COPY, FROM_OWN_FILE, FROM_INPUT } Origin;

typedef struct Entry {
    BtTimings *timings;
    Origin origin;
    struct Entry *next; /* another leg with the same key */
} Entry;

struct BtHistory {
    char *path;
    struct stat version; /* the file when it was last read or written */
    GHashTable *entries; /* Entry, by key_of() */
    GString *damaged;    /* lines */
    bool changed, has_legs;
};

static void free_entries(void *first)
{
    for (Entry *entry = first, *next; entry; entry = next) {
        next = entry->next;
        bt_timings_free(entry->timings);
        g_free(entry);
    }
}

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
    bt_json_append_value(key, bt_text(bt_or(entry->leg_of, bt_or(part->name, "default"))));
    if (!part->revision.sha)
        g_string_append(key, part->stamp);
    return g_string_free(key, false);
}

static int64_t first_seen_ms(const BtTimings *entry)
{
    const BtPart *part = &entry->part;

    return bt_min_known(part->revision.first_seen_ms, part->start_ms);
}

/* The record, with `first_ms` as its first_ts if that is news. */
static json_t *record_of(const BtTimings *timings, int64_t first_ms)
{
    json_t *record = bt_json_parse_own(timings->text);

    if (first_ms < first_seen_ms(timings))
        json_object_set_new(record, "first_ts", json_real(bt_ms_to_seconds(first_ms)));
    return record;
}

static BtTimings *timings_of(const json_t *record, GError **error)
{
    g_autoptr(BtTimings) timings = bt_timings_from_json(record, error);

    return timings && (timings->text = bt_timings_line(record, error)) ? g_steal_pointer(&timings)
                                                                       : NULL;
}

/* A record that would grow past the limit stays as it is. */
static void rewrite(BtHistory *history, Entry *entry, const json_t *record)
{
    g_autoptr(GError) error = NULL;
    BtTimings *timings = timings_of(record, &error);

    if (!timings) {
        bt_warn("the record %s stays as it is: %s", entry->timings->part.stamp, error->message);
        return;
    }
    bt_timings_free(entry->timings);
    entry->timings = timings;
    history->changed = true;
}

static bool say_the_same(const BtTimings *held, const BtTimings *incoming, int64_t first_ms)
{
    if (bt_equal(held->text, incoming->text))
        return true;
    g_autoptr(json_t) left = record_of(held, first_ms);
    g_autoptr(json_t) right = record_of(incoming, first_ms);
    if (held->leg_of) {
        json_object_set(right, "job", json_object_get(left, "job"));
        json_object_set(right, "leg_of", json_object_get(left, "leg_of"));
    }
    g_autofree char *left_text = bt_json_dump(left), *right_text = bt_json_dump(right);
    return bt_equal(left_text, right_text);
}

static BtLeg leg_of(const BtTimings *timings)
{
    return (BtLeg){&timings->part, timings->recorder, timings->leg_of != NULL};
}

/* The entry of which `incoming` is another try or state, if any. */
static Entry *find_same_leg(Entry *first, const BtTimings *incoming)
{
    Entry *best = NULL;

    for (Entry *it = first; it; it = it->next) {
        const BtPart *part = &it->timings->part;

        if (it->timings->derived == incoming->derived &&
            bt_legs_differ(leg_of(it->timings), leg_of(incoming)))
            continue;
        if (!best ||
            bt_leg_rank(part, &incoming->part) > bt_leg_rank(&best->timings->part, &incoming->part))
            best = it;
    }
    return best;
}

static bool stays(const Entry *entry, const BtTimings *incoming, Origin origin, int64_t first_ms)
{
    const BtTimings *held = entry->timings;
    const BtPart *part = &incoming->part;

    if (held->derived != incoming->derived)
        return incoming->derived;
    if (held->part.start_ms != part->start_ms)
        return held->part.start_ms > part->start_ms;
    /* `collect` may have learnt how it ended. */
    return origin < entry->origin || (held->part.finishes && !part->finishes && !part->failed) ||
           say_the_same(held, incoming, first_ms);
}

/* Takes `incoming`. */
static void merge_entry(BtHistory *history, BtTimings *incoming, Origin origin)
{
    history->changed |= bt_timings_mask(&incoming) && origin == FROM_OWN_FILE;

    g_autofree char *key = key_of(incoming);
    Entry *first = g_hash_table_lookup(history->entries, key);
    Entry *entry = find_same_leg(first, incoming);
    int64_t first_ms = INT64_MAX;

    if (!entry) {
        entry = g_new0(Entry, 1);
        if (first) {
            entry->next = first->next;
            first->next = entry;
        } else {
            g_hash_table_insert(history->entries, g_steal_pointer(&key), entry);
        }
    } else if (entry->timings->derived == incoming->derived) {
        first_ms = MIN(first_seen_ms(entry->timings), first_seen_ms(incoming));
    }
    history->has_legs |= incoming->leg_of || (first && first->next);
    if (entry->timings && stays(entry, incoming, origin, first_ms)) {
        history->changed |= origin == FROM_OWN_FILE; /* the file has a line too many */
        bt_timings_free(incoming);
    } else {
        history->changed |= origin != FROM_OWN_FILE || entry->timings;
        bt_timings_free(entry->timings);
        entry->timings = incoming;
        entry->origin = origin;
    }
    if (first_ms < first_seen_ms(entry->timings)) {
        g_autoptr(json_t) record = record_of(entry->timings, first_ms);
        rewrite(history, entry, record);
    }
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
    size_t size = incoming->damaged->len;
    g_autofree char *masked = bt_mask_json(incoming->damaged->str, &size);
    g_string_append_len(history->damaged, masked ? masked : incoming->damaged->str, (gssize)size);
}

/* The history's own file and its copy may be empty or damaged throughout. An input joins the
 * history only when all of it has been read. */
static bool merge(BtHistory *history, BtInput *input, Origin origin, GError **error)
{
    bool is_own = origin != FROM_INPUT;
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
    if (entries->len == 1 && !is_own) {
        g_autoptr(json_t) record = record_of(entries->pdata[0], INT64_MAX);
        bool ok = bt_history_merge_record(history, record, error);

        g_prefix_error(ok ? NULL : error, "%s: ", name);
        return ok;
    }
    for (guint i = 0; i < entries->len; i++)
        merge_entry(history, g_steal_pointer(&entries->pdata[i]), origin);
    history->changed |= origin == FROM_OWN_FILE && damaged->len > 0;
    return true;
}

BtHistory *bt_history_new(void)
{
    BtHistory *history = g_new0(BtHistory, 1);

    history->entries = g_hash_table_new_full(bt_text_hash, g_str_equal, g_free, free_entries);
    history->damaged = g_string_new(NULL);
    return history;
}

static bool is_missing(const char *path)
{
    struct stat status;

    return stat(path, &status) != 0 && errno == ENOENT;
}

static bool merge_file(BtHistory *history, const char *path, Origin origin, GError **error)
{
    if (origin != FROM_INPUT && is_missing(path))
        return true;
    g_autoptr(BtInput) input = bt_input_open(path, error);
    return input && merge(history, input, origin, error);
}

/* Whether the file is another than at the last call. NFS may answer `stat` from its cache. */
static bool note_version(BtHistory *history)
{
    struct stat old = history->version, *now = memset(&history->version, 0, sizeof old);
    int fd = open(history->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (fd < 0)
        return true;
    bool is_same = fstat(fd, now) == 0 && now->st_ino == old.st_ino &&
                   now->st_size == old.st_size &&
                   memcmp(&now->st_ctim, &old.st_ctim, sizeof old.st_ctim) == 0;
    close(fd);
    return !is_same;
}

BtHistory *bt_history_load(const char *path, GError **error)
{
    g_autoptr(BtHistory) history = bt_history_new();

    history->path = g_strdup(path);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        note_version(history);
    return merge_file(history, path, FROM_OWN_FILE, error) ? g_steal_pointer(&history) : NULL;
}

const char *bt_history_path(const BtHistory *history)
{
    return history->path;
}

bool bt_history_is_changed(const BtHistory *history)
{
    return history->changed || history->damaged->len > 0;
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
    BtTimings *timings = timings_of(record, error);

    if (timings)
        merge_entry(history, timings, FROM_INPUT);
    return timings != NULL;
}

bool bt_history_merge_input(BtHistory *history, BtInput *input, GError **error)
{
    return merge(history, input, FROM_INPUT, error);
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
            merge(history, input, FROM_INPUT, &failure);
        bt_failures_add(&failures, failure);
    }
    return found ? bt_failures_end(&failures, error)
                 : bt_fail(error, BT_ERROR_NOT_FOUND, "%s: no timings files in it", folder);
}

bool bt_history_merge_path(BtHistory *history, const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return merge_folder(history, path, error);
    return merge_file(history, path, FROM_INPUT, error);
}

/* Records of a newer schema come last. */
static int compare_entries(const void *a, const void *b)
{
    const BtTimings *left = (*(Entry *const *)a)->timings, *right = (*(Entry *const *)b)->timings;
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

    for (const GList *at = values; at; at = at->next) {
        for (Entry *entry = at->data; entry; entry = entry->next)
            g_ptr_array_add(entries, entry);
    }
    g_ptr_array_sort(entries, compare_entries);
    return entries;
}

static void name_leg(BtHistory *history, Entry *entry, const Entry *first)
{
    const BtPart *part = &entry->timings->part;
    g_autoptr(json_t) record = record_of(entry->timings, INT64_MAX);
    g_autoptr(GPtrArray) others = g_ptr_array_new();

    for (const Entry *it = first; it; it = it->next) {
        if (it != entry)
            g_ptr_array_add(others, &it->timings->part);
    }
    g_autofree char *name = bt_leg_name(part, others);
    json_object_set_new(record, "leg_of", json_string(bt_or(part->name, "default")));
    json_object_set_new(record, "job", json_string(name));
    rewrite(history, entry, record);
}

/* A new record with the `spec` of an earlier leg is a leg too, though the others did not run. */
static void name_legs(BtHistory *history)
{
    g_autoptr(GPtrArray) entries = sorted_entries(history);
    g_autoptr(GHashTable) specs = g_hash_table_new_full(bt_text_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < entries->len; i++) {
        Entry *entry = entries->pdata[i];
        const BtTimings *it = entry->timings;
        g_autofree char *key = key_of(it);
        const Entry *first = g_hash_table_lookup(history->entries, key);
        g_autofree char *spec = g_strjoin("\n", bt_or(it->leg_of, bt_or(it->part.name, "")),
                                          bt_or(it->part.site, ""), it->part.spec, NULL);
        bool is_leg = it->leg_of || first->next ||
                      (entry->origin == FROM_INPUT && g_hash_table_contains(specs, spec));

        if (is_leg && it->part.spec)
            g_hash_table_add(specs, g_steal_pointer(&spec));
        if (is_leg && !it->leg_of)
            name_leg(history, entry, first);
    }
}

static GPtrArray *sorted_records(BtHistory *history)
{
    if (history->has_legs)
        name_legs(history);
    GPtrArray *records = sorted_entries(history);
    for (guint i = 0; i < records->len; i++)
        records->pdata[i] = ((Entry *)records->pdata[i])->timings;
    return records;
}

GPtrArray *bt_history_records(BtHistory *history)
{
    GPtrArray *records = sorted_records(history);

    while (records->len > 0 && is_newer_schema(records->pdata[records->len - 1]))
        g_ptr_array_remove_index(records, records->len - 1);
    return records;
}

bool bt_history_give(BtHistory *history, const char *project, BtSink *sink, GError **error)
{
    g_autoptr(GPtrArray) records = bt_history_records(history);
    bool ok = true;

    for (guint i = 0; ok && i < records->len; i++)
        ok = bt_timings_give(records->pdata[i], project, sink, error);
    return bt_sink_finish(sink, ok, error);
}

static bool write_file(BtHistory *history, const char *path, GError **error)
{
    g_autoptr(GPtrArray) records = sorted_records(history);
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; i < records->len; i++)
        g_string_append_c(g_string_append(text, ((BtTimings *)records->pdata[i])->text), '\n');
    return bt_file_replace(path, text->str, text->len, true, error);
}

bool bt_history_save(BtHistory *history, GError **error)
{
    const char *path = history->path;

    g_return_val_if_fail(path, false);
    if (history->changed && note_version(history) &&
        !merge_file(history, path, FROM_OWN_FILE, error))
        return false;
    if (!bt_damaged_keep(path, history->damaged, error))
        return false;
    if (!history->changed)
        return true;
    if (g_str_has_suffix(path, ".gz") || g_str_has_suffix(path, ".zst"))
        return bt_fail(error, BT_ERROR_INPUT,
                       "cannot add to %s: a history is written as plain text; unpack it", path);
    if (!write_file(history, path, error))
        return false;
    note_version(history);
    history->changed = false;
    return true;
}

bool bt_history_save_copy(BtHistory *history, const char *path, GError **error)
{
    return merge_file(history, path, FROM_COPY, error) &&
           bt_damaged_keep(history->path, history->damaged, error) &&
           write_file(history, path, error);
}
