#include "forge/collection.h"

#include "base/log.h"
#include "base/text.h"
#include "formats/decision.h"
#include "model/trailer.h"

#include <string.h>

struct BtCollection {
    GMutex lock;
    BtHistory *history;
    BtDetail *detail;
    guint copies_read, details_read;
    int empty_copies;          /* changed atomically */
    const char *why_not_start; /* without a history */
    GString *failures, *detail_failures;
    GPtrArray *added;                          /* json_t, of the current pipeline */
    GHashTable *collected, *backfilled, *jobs; /* sets of ids */
    GHashTable *machines;                      /* a job's name to its machine */
};

static GHashTable *new_text_table(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static void note(GHashTable *table, const char *key, const char *value)
{
    if (bt_nonempty(key))
        g_hash_table_insert(table, g_strdup(key), g_strdup(value));
}

static void free_record(void *record)
{
    json_decref(record);
}

BtCollection *bt_collection_new(BtHistory *history, BtDetail *detail)
{
    BtCollection *collection = g_new0(BtCollection, 1);
    g_autoptr(GPtrArray) records = bt_history_records(history);

    g_mutex_init(&collection->lock);
    collection->history = history;
    collection->copies_read = records->len > 0;
    collection->detail = detail;
    collection->details_read = detail->jobs->len > 0;
    collection->failures = g_string_new(NULL);
    collection->detail_failures = g_string_new(NULL);
    collection->added = g_ptr_array_new_with_free_func(free_record);
    collection->collected = new_text_table();
    collection->backfilled = new_text_table();
    collection->jobs = new_text_table();
    collection->machines = new_text_table();
    return collection;
}

void bt_collection_free(BtCollection *collection)
{
    g_mutex_clear(&collection->lock);
    g_string_free(collection->failures, true);
    g_string_free(collection->detail_failures, true);
    g_ptr_array_unref(collection->added);
    g_hash_table_unref(collection->collected);
    g_hash_table_unref(collection->backfilled);
    g_hash_table_unref(collection->jobs);
    g_hash_table_unref(collection->machines);
    g_free(collection);
}

static void note_absent(const char *source)
{
    bt_progress("history: none in %s", source);
}

bool bt_collection_add_copy(BtCollection *collection, const char *source, const BtSpool *copy)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(BtInput) input = bt_input_from_spool(source, copy, &error);

    if (input) {
        size_t size;

        bt_input_head(input, &size);
        if (size == 0) { /* what a first run with no timings leaves */
            g_atomic_int_inc(&collection->empty_copies);
            note_absent(source);
            return false;
        }
        g_mutex_lock(&collection->lock);
        collection->copies_read += bt_history_merge_input(collection->history, input, &error);
        g_mutex_unlock(&collection->lock);
    }
    if (error)
        bt_collection_copy_failed(collection, source, error);
    else
        bt_note("history: read %s", source);
    return !error;
}

void bt_collection_copy_failed(BtCollection *collection, const char *source, const GError *error)
{
    bt_warn("history: cannot read %s: %s", source, error->message);
    g_mutex_lock(&collection->lock);
    g_string_append_printf(collection->failures, "%s%s", collection->failures->len ? ", " : "",
                           source);
    g_mutex_unlock(&collection->lock);
}

void bt_collection_copy_missed(BtCollection *collection, const char *source, const GError *error)
{
    if (g_error_matches(error, BT_ERROR, BT_ERROR_NOT_FOUND))
        note_absent(source);
    else
        bt_collection_copy_failed(collection, source, error);
}

bool bt_collection_add_detail(BtCollection *collection, const char *source, const BtSpool *copy)
{
    g_autofree char *name = g_strconcat(BT_DETAIL_FILE " in ", source, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(BtInput) input = bt_input_from_spool(name, copy, &error);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&collection->lock);

    if (input && bt_detail_merge_input(collection->detail, collection->history, input, &error))
        collection->details_read++;
    else
        bt_warn("%s; it is left out", error->message);
    return !error;
}

void bt_collection_detail_missed(BtCollection *collection, const char *source, const GError *error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&collection->lock);
    GString *failures = collection->detail_failures;

    if (g_error_matches(error, BT_ERROR, BT_ERROR_NOT_FOUND))
        return;
    bt_warn("cannot read " BT_DETAIL_FILE " in %s: %s", source, error->message);
    g_string_append_printf(failures, "%s%s", failures->len ? ", " : "", source);
}

void bt_collection_add_pack(BtCollection *collection, const char *source, const BtSpool *pack,
                            const char *job)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(BtInput) input = bt_input_from_spool(source, pack, &error);
    g_autoptr(BtPack) read = input ? bt_pack_read(input, &error) : NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&collection->lock);

    if (read)
        bt_json_set_text(json_object_get(read->summary, "record"), "job", job);
    if (read && !bt_detail_add_pack(collection->detail, collection->history, read, &error))
        g_prefix_error(&error, "%s: ", source);
    if (error)
        bt_warn("%s; it is left out", error->message);
}

/* Whatever a login page returns, it is not this file. */
static bool is_login(const BtReply *reply)
{
    const char *type = bt_or(bt_reply_header(reply, "content-type"), "");

    return reply->redirected && (reply->status == 401 || reply->status == 403 ||
                                 (reply->status == 200 && g_str_has_prefix(type, "text/html")));
}

static BtReply *ask_site(BtClient *client, const char *site_url, const char *file, GError **error)
{
    g_autofree char *url = g_build_path("/", site_url, file, NULL);
    g_autoptr(BtReply) reply =
        bt_client_send(client, &(BtClientRequest){.url = url, .anonymous = true}, error);

    if (reply && is_login(reply)) {
        bt_fail(error, BT_ERROR_UNAUTHENTICATED, "%s redirects to a login page", reply->where);
        return NULL;
    }
    return reply && bt_reply_check(reply, error) ? g_steal_pointer(&reply) : NULL;
}

bool bt_collection_read_site(BtCollection *collection, BtClient *client, const char *site_url)
{
    return bt_collection_read_open_site(collection, client, site_url, NULL);
}

bool bt_collection_read_open_site(BtCollection *collection, BtClient *client, const char *site_url,
                                  bool *behind_login)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(BtReply) history = ask_site(client, site_url, BT_HISTORY_FILE, &error);

    if (behind_login && g_error_matches(error, BT_ERROR, BT_ERROR_UNAUTHENTICATED)) {
        *behind_login = true;
        return false;
    }
    if (!history)
        bt_collection_copy_missed(collection, BT_SITE_SOURCE, error);
    if (!history || !bt_collection_add_copy(collection, BT_SITE_SOURCE, history->body))
        return false;

    g_autoptr(BtReply) detail = ask_site(client, site_url, BT_DETAIL_FILE, &error);
    if (detail)
        bt_collection_add_detail(collection, BT_SITE_SOURCE, detail->body);
    else
        bt_collection_detail_missed(collection, BT_SITE_SOURCE, error);
    return true;
}

bool bt_collection_has_history(BtCollection *collection)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&collection->lock);

    return collection->copies_read > 0;
}

void bt_collection_forbid_start(BtCollection *collection, const char *why)
{
    collection->why_not_start = why;
}

bool bt_collection_end_copies(BtCollection *collection, bool start_empty, GError **error)
{
    g_autoptr(GPtrArray) records = bt_history_records(collection->history);

    if (!collection->copies_read && !collection->empty_copies && collection->why_not_start &&
        !start_empty)
        return bt_fail(error, BT_ERROR_UNAVAILABLE, "nothing was written, as %s",
                       collection->why_not_start);
    if (!collection->copies_read && collection->failures->len && !start_empty)
        return bt_fail(error, BT_ERROR_UNAVAILABLE,
                       "no copy of the history could be read, and there may be one in %s; nothing "
                       "was written. If this is the first run, pass --start-empty once",
                       collection->failures->str);
    if (!collection->details_read && collection->detail_failures->len && !start_empty)
        return bt_fail(error, BT_ERROR_UNAVAILABLE,
                       "no copy of " BT_DETAIL_FILE " could be read, and there may be one in %s; "
                       "nothing was written. To go on without it, give --start-empty",
                       collection->detail_failures->str);
    if (!collection->copies_read)
        bt_note("history: there is none yet, so it starts empty");
    for (guint i = 0; i < records->len; i++) {
        const BtTimings *record = &((const BtSpooled *)records->pdata[i])->timings;
        note(collection->collected, record->collected, NULL);
        note(collection->backfilled, record->backfilled, NULL);
        note(collection->jobs, record->job_id, NULL);
        if (record->source == BT_RECORD_OF_JOB)
            note(collection->machines, record->part.name, record->part.site);
    }
    return true;
}

static bool is_blank(const json_t *value)
{
    return !value || json_is_null(value) || (json_is_string(value) && !json_string_length(value));
}

void bt_record_set_end(json_t *record, bool passed, double end_seconds)
{
    if (json_object_get(record, "exit_code") ||
        !json_is_true(json_object_get(record, "incomplete")))
        return;
    g_autoptr(BtTimings) timings = bt_timings_from_json(record, NULL);
    if (!timings || timings->schema > BT_TIMINGS_SCHEMA)
        return;
    double seconds = round(end_seconds * 1000 - (double)timings->part.start_ms) / 1000;

    json_object_del(record, "incomplete");
    json_object_set_new(record, "exit_code", json_integer(!passed));
    if (seconds >= 0)
        json_object_set_new(record, "total_seconds", json_real(seconds));
}

static bool add_record(BtCollection *collection, json_t *given, json_t *facts, GError **error)
{
    g_autoptr(json_t) record = json_copy(given);
    g_autoptr(BtTimings) timings = NULL;
    const char *key;
    json_t *value;

    json_object_foreach(facts, key, value)
    {
        if (!is_blank(value) && is_blank(json_object_get(record, key)))
            json_object_set(record, key, value);
    }
    if (!(timings = bt_timings_from_json(record, error)))
        return false;

    g_mutex_lock(&collection->lock);
    note(collection->jobs, timings->job_id, NULL);
    if (timings->source == BT_RECORD_OF_JOB &&
        !g_hash_table_contains(collection->machines, bt_or(bt_json_text(record, "job"), "")))
        note(collection->machines, timings->part.name, timings->part.site);
    /* A record of a newer schema is kept as it came. */
    g_ptr_array_add(collection->added,
                    json_deep_copy(timings->schema > BT_TIMINGS_SCHEMA ? given : record));
    g_mutex_unlock(&collection->lock);
    return true;
}

void bt_collection_add_record(BtCollection *collection, const char *name, json_t *record,
                              json_t *facts)
{
    g_autoptr(GError) error = NULL;

    if (!add_record(collection, record, facts, &error))
        bt_warn("%s: %s; it is left out", name, error->message);
}

void bt_collection_add_trailer(BtCollection *collection, const char *commit, const char *message)
{
    g_autofree BtDecision *decision = bt_trailer_acceptance(commit, message);
    g_autoptr(json_t) record = decision ? bt_decision_to_json(decision) : NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&collection->lock);
    g_autoptr(GError) error = NULL;

    if (record && !bt_history_merge_record(collection->history, record, &error))
        bt_warn("the trailer of %s is left out: %s", commit, error->message);
}

char *bt_collection_machine_of(BtCollection *collection, const char *job)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&collection->lock);

    return job ? g_strdup(g_hash_table_lookup(collection->machines, job)) : NULL;
}

bool bt_collection_has_job(BtCollection *collection, const char *job_id)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&collection->lock);

    return job_id && g_hash_table_contains(collection->jobs, job_id);
}

bool bt_collection_has_pipeline(BtCollection *collection, const char *id, BtPass pass)
{
    return g_hash_table_contains(collection->backfilled, id) ||
           (pass != BT_PASS_BACKFILL && g_hash_table_contains(collection->collected, id));
}

/* Threads add in any order, and of two tries with one `ts` the later job must win. */
static int by_job_id(const void *a, const void *b)
{
    return strverscmp(bt_or(bt_json_text(*(json_t *const *)a, "job_id"), ""),
                      bt_or(bt_json_text(*(json_t *const *)b, "job_id"), ""));
}

guint bt_collection_end_pipeline(BtCollection *collection, const char *id, BtPass pass,
                                 bool complete)
{
    guint count = collection->added->len;

    g_ptr_array_sort(collection->added, by_job_id);
    for (guint i = 0; i < count; i++) {
        json_t *record = collection->added->pdata[i];
        g_autoptr(GError) error = NULL;
        bool is_read = json_integer_value(json_object_get(record, "schema")) <= BT_TIMINGS_SCHEMA;

        if (is_read && !bt_equal(bt_or(bt_json_text(record, "pipeline_id"), id), id))
            bt_json_set_text(record, "top_pipeline_id", id);
        if (is_read && complete)
            json_object_set_new(record, pass == BT_PASS_BACKFILL ? "backfilled" : "collected",
                                json_string(id));
        if (!bt_history_merge_record(collection->history, record, &error))
            bt_warn("pipeline %s: %s", id, error->message);
    }
    g_ptr_array_set_size(collection->added, 0);
    return count;
}
