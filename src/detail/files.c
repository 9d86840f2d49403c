#include "detail/files.h"

#include "base/each.h"
#include "base/file.h"
#include "base/log.h"
#include "formats/json_write.h"
#include "formats/walk.h"
#include "history/lock.h"

#include <stdio.h>
#include <stdlib.h>

static bool merge_file(BtDetail *detail, BtHistory *history, const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(BtInput) input = bt_input_open(path, error);
    return input && bt_detail_merge_input(detail, history, input, error);
}

bool bt_detail_merge_copy(BtDetail *detail, BtHistory *history, const char *path)
{
    g_autofree char *own = bt_detail_path(bt_history_path(history));
    g_autofree char *own_real = realpath(own, NULL);
    g_autofree char *real = realpath(path, NULL);
    g_autoptr(GError) error = NULL;

    if (real && bt_equal(real, own_real))
        return false;
    if (!merge_file(detail, history, path, &error))
        bt_warn("%s; what cannot be read is left out", error->message);
    return !error || error->code == BT_ERROR_INPUT;
}

/* Its file is newer, or could not be read. */
static bool is_kept(const BtDetail *detail)
{
    return detail->refusal && detail->refusal->code != BT_ERROR_INPUT;
}

static void read_own(BtDetail *detail, BtHistory *history, const char *path)
{
    if (!bt_file_note_version(path, &detail->file))
        return;
    g_clear_error(&detail->refusal);
    if (!merge_file(detail, history, path, &detail->refusal))
        bt_warn("%s; what cannot be read is left out", detail->refusal->message);
}

BtDetail *bt_detail_load(BtHistory *history)
{
    BtDetail *detail = bt_detail_new();
    g_autofree char *path =
        bt_history_path(history) ? bt_detail_path(bt_history_path(history)) : NULL;

    if (path)
        read_own(detail, history, path);
    detail->changed = detail->refusal && !is_kept(detail);
    return detail;
}

static GString *index_of(const BtDetail *detail)
{
    g_autoptr(GString) text = g_string_new(NULL);
    json_t *jobs = json_array();
    json_int_t packs = 0;

    BT_EACH_POINTER (const BtDetailJob, job, detail->jobs) {
        packs += job->packs->len;
        json_array_append_new(jobs,
                              json_pack("{ss ss sI sI sO}", "machine", job->site, "job", job->name,
                                        "pruned_ms", (json_int_t)job->pruned_ms, "settled_ms",
                                        (json_int_t)job->settled_ms, "findings", job->findings));
    }
    g_autoptr(json_t) index = json_pack("{so sI}", "jobs", jobs, "packs", packs);
    GString *frame = g_string_new(NULL);
    bt_json_append(text, index);
    bt_frame_append(frame, BT_DETAIL_NAME, text);
    return frame;
}

static bool fill(void *context, const BtTempFile *draft, GError **error)
{
    const BtDetail *detail = context;
    g_autoptr(GString) index = index_of(detail);

    if (!bt_file_write_all(draft->fd, index->str, index->len, draft->name, error))
        return false;
    BT_EACH_POINTER (const BtDetailJob, job, detail->jobs) {
        BT_EACH_POINTER (const BtDetailPack, pack, job->packs) {
            g_autoptr(GString) bytes =
                bt_spool_slice(detail->bytes, pack->offset, pack->size, error);
            if (!bytes || !bt_file_write_all(draft->fd, bytes->str, bytes->len, draft->name, error))
                return false;
        }
    }
    return true;
}

static bool write_file(const BtDetail *detail, const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);

    bt_file_remove_temp_files(folder, name);
    return detail->jobs->len == 0 || bt_file_replace_with(path, fill, (void *)detail, true, error);
}

static bool save(BtDetail *detail, BtHistory *history, GError **error)
{
    g_autofree char *path = bt_detail_path(bt_history_path(history));
    g_autofree char *damaged_path = g_strconcat(path, BT_DAMAGED_SUFFIX, NULL);

    read_own(detail, history, path);
    if (is_kept(detail)) {
        bt_warn("%s stays as it is, so the new builds keep only their sections", path);
        detail->changed = false;
        return true;
    }
    if (detail->refusal) {
        if (rename(path, damaged_path) != 0)
            return bt_fail_errno(error, "cannot rename the damaged file %s", path);
        bt_note("the damaged file is kept as %s", damaged_path);
        g_clear_error(&detail->refusal);
    }
    detail->changed = !write_file(detail, path, error);
    bt_file_note_version(path, &detail->file);
    return !detail->changed;
}

bool bt_detail_save(BtDetail *detail, BtHistory *history, GError **error)
{
    if (!detail->changed)
        return bt_history_lock_and_save(history, error);

    g_autoptr(BtHistoryLock) lock = bt_history_lock(bt_history_path(history), error);
    return lock && bt_history_save(history, error) && save(detail, history, error);
}

bool bt_detail_save_copy(const BtDetail *detail, const BtHistory *history, const char *path,
                         GError **error)
{
    if (!is_kept(detail))
        return write_file(detail, path, error);

    /* The next pipeline may start from this copy, with the buildtrend that wrote the file. */
    g_autofree char *own = bt_detail_path(bt_history_path(history));
    g_autofree char *bytes = NULL;
    g_autoptr(GError) failure = NULL;
    gsize size;
    if (g_file_get_contents(own, &bytes, &size, &failure))
        return bt_file_replace(path, bytes, size, true, error);
    bt_warn("%s, so %s is not updated", failure->message, path);
    return true;
}
