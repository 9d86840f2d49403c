#include "store/internal.h"

#include "base/text.h"
#include "model/part.h"

#include <string.h>

GPtrArray *bt_store_checked(BtStore *store, GPtrArray *result, GError **error)
{
    if (bt_db_check(store->db, error))
        return result;
    g_ptr_array_unref(result);
    return NULL;
}

BtValue bt_name_column(BtDb *db, const char *what, const char *name)
{
    name = bt_or(name, "default");
    if (strlen(name) > BT_MAX_NAME_BYTES)
        bt_db_fail(db, BT_ERROR_LIMIT, "the %s is longer than %d bytes", what, BT_MAX_NAME_BYTES);
    if (!g_utf8_validate(name, -1, NULL))
        bt_db_fail(db, BT_ERROR_INPUT, "the %s '%s' is not UTF-8", what, name);
    return bt_text(name);
}

void bt_job_note_write(BtDb *db, int64_t job_id)
{
    bt_db_run(db, "UPDATE jobs SET writes = writes + 1 WHERE id = $1", BT_VALUES(bt_int(job_id)));
}
