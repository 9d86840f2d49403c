#include "history/history.h"

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "formats/timings_file.h"
#include "formats/walk.h"
#include "history/damaged.h"
#include "history/records.h"
#include "model/job_rules.h"
#include "model/mask.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WRITE_BYTES = 1 << 18 };

struct BtHistory {
    char *path;
    struct stat version; /* of the file when it was last read or written */
    BtRecords records;
    GString *damaged; /* lines */
};

/* One input, while it is read. */
typedef struct {
    BtRecords *records;
    GPtrArray *spooled;
} Incoming;

static bool has_line(void *incoming, const GString *line)
{
    BtDigest digest = bt_digest(line->str, line->len);

    return g_hash_table_contains(((Incoming *)incoming)->records->lines, &digest);
}

static void take_record(void *context, BtTimings *timings)
{
    Incoming *incoming = context;

    g_ptr_array_add(incoming->spooled,
                    bt_record_spool_add(incoming->records->record_spool, timings));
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
static bool merge(BtHistory *history, BtInput *input, BtOrigin origin, GError **error)
{
    bool is_own = origin != BT_FROM_INPUT;
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) damaged = g_string_new(NULL);
    g_autoptr(GPtrArray) causes = g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free);
    BtTimingsFile incoming = {
        is_own, has_line, take_record, &(Incoming){&history->records, entries}, damaged, causes};
    const char *name = bt_input_name(input), *head = bt_input_head(input, NULL);
    bool may_be_history = is_own && *bt_skip_blanks(head) == '{';

    if (!bt_timings_file_read(input, &incoming, error) ||
        !bt_record_spool_check(history->records.record_spool, error))
        return false;
    guint count = entries->len + incoming.known_count;
    if (count == 0 && damaged->len > 0 && !may_be_history) {
        const GError *cause = causes->pdata[0];
        return bt_fail(error, (BtErrorCode)cause->code, "%s%s", cause->message,
                       is_own ? "; this file is not a history" : "");
    }
    if (count == 0 && !is_own)
        return bt_fail(error, BT_ERROR_INPUT, "%s: it is empty", name);
    set_aside(history, name, &incoming);

    /* A history's lines stay as they are; a lone record is spelled the same however it came. */
    if (entries->len == 1 && count == 1 && !is_own) {
        g_autoptr(json_t) record = bt_records_read(&history->records, entries->pdata[0]);
        bool ok = bt_history_merge_record(history, record, error);

        g_prefix_error(ok ? NULL : error, "%s: ", name);
        return ok;
    }
    for (guint i = 0; i < entries->len; i++)
        bt_records_merge(&history->records, g_steal_pointer(&entries->pdata[i]), origin);
    history->records.changed |=
        origin == BT_FROM_OWN_FILE && (damaged->len > 0 || incoming.masked_count > 0);
    return true;
}

BtHistory *bt_history_new(void)
{
    BtHistory *history = g_new0(BtHistory, 1);

    bt_records_init(&history->records);
    history->damaged = g_string_new(NULL);
    return history;
}

static bool is_missing(const char *path)
{
    struct stat status;

    return stat(path, &status) != 0 && errno == ENOENT;
}

static bool merge_file(BtHistory *history, const char *path, BtOrigin origin, GError **error)
{
    if (origin != BT_FROM_INPUT && is_missing(path))
        return true;
    g_autoptr(BtInput) input = bt_input_open(path, error);
    return input && merge(history, input, origin, error);
}

BtHistory *bt_history_load(const char *path, GError **error)
{
    g_autoptr(BtHistory) history = bt_history_new();

    history->path = g_strdup(path);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        bt_file_note_version(history->path, &history->version);
    return merge_file(history, path, BT_FROM_OWN_FILE, error) ? g_steal_pointer(&history) : NULL;
}

const char *bt_history_path(const BtHistory *history)
{
    return history->path;
}

BtRecordSpool *bt_history_spool(const BtHistory *history)
{
    return history->records.record_spool;
}

bool bt_history_is_changed(const BtHistory *history)
{
    return history->records.changed || history->damaged->len > 0;
}

void bt_history_free(BtHistory *history)
{
    bt_records_clear(&history->records);
    g_string_free(history->damaged, true);
    g_free(history->path);
    g_free(history);
}

bool bt_history_merge_record(BtHistory *history, const json_t *record, GError **error)
{
    BtSpooled *spooled = bt_records_spool(&history->records, record, error);

    if (spooled)
        bt_records_merge(&history->records, spooled, BT_FROM_INPUT);
    return spooled != NULL;
}

bool bt_history_merge_input(BtHistory *history, BtInput *input, GError **error)
{
    return merge(history, input, BT_FROM_INPUT, error);
}

GPtrArray *bt_history_records(BtHistory *history)
{
    GPtrArray *records = bt_records_sorted(&history->records);

    while (records->len > 0 &&
           ((BtTimings *)records->pdata[records->len - 1])->schema > BT_TIMINGS_SCHEMA)
        g_ptr_array_remove_index(records, records->len - 1);
    return records;
}

GPtrArray *bt_history_decisions(BtHistory *history)
{
    return bt_records_decisions(&history->records);
}

GPtrArray *bt_history_job_rules(BtHistory *history)
{
    g_autoptr(GPtrArray) decisions = bt_history_decisions(history);

    return bt_job_rules_new(decisions);
}

json_t *bt_history_webhook_lines(BtHistory *history)
{
    g_autoptr(GPtrArray) records = bt_records_sorted(&history->records);
    json_t *lines = json_array();

    for (guint i = 0; i < records->len; i++) {
        const BtSpooled *it = records->pdata[i];
        if (it->timings.is_of_webhook)
            json_array_append_new(lines, bt_records_read(&history->records, it));
    }
    return lines;
}

static bool write_lines(void *context, const BtTempFile *temp, GError **error)
{
    BtRecords *records = context;
    g_autoptr(GPtrArray) sorted = bt_records_sorted(records);
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; i < sorted->len; i++) {
        bt_spooled_append_line(records->record_spool, sorted->pdata[i], text);
        if (g_string_append_c(text, '\n')->len < WRITE_BYTES && i + 1 < sorted->len)
            continue;
        if (!bt_file_write_all(temp->fd, text->str, text->len, temp->name, error))
            return false;
        g_string_truncate(text, 0);
    }
    return bt_record_spool_check(records->record_spool, error);
}

static bool write_file(BtHistory *history, const char *path, GError **error)
{
    return bt_file_replace_with(path, write_lines, &history->records, true, error);
}

bool bt_history_save(BtHistory *history, GError **error)
{
    const char *path = history->path;

    g_return_val_if_fail(path, false);
    if (history->records.changed && bt_file_note_version(history->path, &history->version) &&
        !merge_file(history, path, BT_FROM_OWN_FILE, error))
        return false;
    if (!bt_damaged_keep(path, history->damaged, error))
        return false;
    if (!history->records.changed)
        return true;
    if (g_str_has_suffix(path, ".gz") || g_str_has_suffix(path, ".zst"))
        return bt_fail(error, BT_ERROR_INPUT,
                       "cannot add to %s: a history is written as plain text; unpack it", path);
    if (!write_file(history, path, error))
        return false;
    bt_file_note_version(history->path, &history->version);
    history->records.changed = false;
    return true;
}

bool bt_history_save_copy(BtHistory *history, const char *path, GError **error)
{
    return merge_file(history, path, BT_FROM_COPY, error) &&
           bt_damaged_keep(history->path, history->damaged, error) &&
           write_file(history, path, error);
}
