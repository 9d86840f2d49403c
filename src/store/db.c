#include "store/db.h"

#include "base/deadline.h"
#include "model/mask.h"
#include "store/driver.h"

struct BtRows {
    BtDb *db;
    void *cursor;
    int column;
    GSList *masked; /* texts of this row */
};

struct BtLoad {
    BtDb *db;
    const char *into;
    void *loader; /* made for the first row, so that loading nothing costs nothing */
};

void bt_db_begin_request(BtDb *db, gint64 since_us)
{
    db->request_since_us = since_us;
}

void bt_db_close(BtDb *db)
{
    g_clear_error(&db->failure);
    g_free(db->name);
    db->driver->close(db);
}

const char *bt_db_name(const BtDb *db)
{
    return db->name;
}

bool bt_db_failed(const BtDb *db)
{
    return db->failure != NULL;
}

bool bt_db_check(BtDb *db, GError **error)
{
    if (!db->failure)
        return true;
    /* Inside a transaction the error stays set, so that the rest cannot be committed. */
    g_propagate_error(error,
                      db->depth > 0 ? g_error_copy(db->failure) : g_steal_pointer(&db->failure));
    return false;
}

void bt_db_fail(BtDb *db, BtErrorCode code, const char *format, ...)
{
    va_list args;

    if (db->failure)
        return;
    va_start(args, format);
    db->failure = g_error_new_valist(BT_ERROR, (int)code, format, args);
    va_end(args);
}

bool bt_db_is_overdue(BtDb *db)
{
    return !bt_deadline_check(db->failure ? NULL : &db->failure);
}

void bt_db_script(BtDb *db, const char *sql)
{
    const char *const spellings[][2] = {{"{SERIAL}", db->driver->serial},
                                        {"{CLUSTERED}", db->driver->clustered},
                                        {"{BY_BUILD}", db->driver->by_build}};
    g_autofree char *text = g_strdup(sql);

    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        g_auto(GStrv) pieces = g_strsplit(text, spellings[i][0], -1);
        g_free(text);
        text = g_strjoinv(spellings[i][1], pieces);
    }
    if (!db->failure)
        db->driver->script(db, text);
}

BtRows *bt_db_query(BtDb *db, const char *sql, BtValues values)
{
    BtRows *rows = g_new0(BtRows, 1);

    rows->db = db;
    if (!db->failure)
        rows->cursor = db->driver->query(db, sql, values);
    return rows;
}

void bt_rows_free(BtRows *rows)
{
    if (rows->cursor)
        rows->db->driver->release(rows->db, rows->cursor);
    g_slist_free_full(rows->masked, g_free);
    g_free(rows);
}

bool bt_rows_next(BtRows *rows)
{
    rows->column = 0;
    if (rows->masked)
        g_slist_free_full(g_steal_pointer(&rows->masked), g_free);
    return !rows->db->failure && rows->db->driver->next(rows->db, rows->cursor);
}

static BtValue take(BtRows *rows, BtValueType type)
{
    BtValue value = rows->db->driver->column(rows->cursor, rows->column++, type);
    char *masked = rows->db->masks && value.type == BT_TEXT ? bt_mask_text(value.text) : NULL;

    if (!masked)
        return value;
    rows->masked = g_slist_prepend(rows->masked, masked);
    return bt_text(masked);
}

void bt_db_mask_reads(BtDb *db)
{
    db->masks = true;
}

int64_t bt_rows_int(BtRows *rows)
{
    BtValue value = take(rows, BT_INT);

    return value.type == BT_NULL ? BT_UNKNOWN : value.integer;
}

bool bt_rows_bool(BtRows *rows)
{
    return bt_rows_int(rows) > 0;
}

double bt_rows_real(BtRows *rows)
{
    BtValue value = take(rows, BT_REAL);

    return value.type == BT_NULL ? NAN : value.real;
}

const char *bt_rows_text(BtRows *rows)
{
    BtValue value = take(rows, BT_TEXT);

    return value.type == BT_NULL ? NULL : value.text;
}

char *bt_rows_copy(BtRows *rows)
{
    return g_strdup(bt_rows_text(rows));
}

BtValue bt_rows_blob(BtRows *rows)
{
    return take(rows, BT_BLOB);
}

BtValue bt_rows_value(BtRows *rows)
{
    return take(rows, BT_NULL);
}

const char *bt_rows_column_name(BtRows *rows, int index)
{
    return rows->db->driver->column_name(rows->cursor, index);
}

void bt_db_ensure_partition(BtDb *db, const char *table, int64_t build_id)
{
    if (!db->failure && db->driver->ensure_partition)
        db->driver->ensure_partition(db, table, build_id);
}

bool bt_db_is_partitioned(BtDb *db, const char *table)
{
    return !db->failure && db->driver->is_partitioned && db->driver->is_partitioned(db, table);
}

void bt_db_drop_partition(BtDb *db, const char *table, int64_t build_id)
{
    if (!db->failure && db->driver->drop_partition)
        db->driver->drop_partition(db, table, build_id);
}

void bt_db_run(BtDb *db, const char *sql, BtValues values)
{
    g_autoptr(BtRows) rows = bt_db_query(db, sql, values);

    bt_rows_next(rows);
}

int64_t bt_db_query_int(BtDb *db, const char *sql, BtValues values)
{
    g_autoptr(BtRows) rows = bt_db_query(db, sql, values);

    return bt_rows_next(rows) ? bt_rows_int(rows) : BT_UNKNOWN;
}

int64_t bt_db_insert(BtDb *db, const char *sql, BtValues values)
{
    if (!db->driver->last_id) {
        g_autofree char *returning = g_strconcat(sql, " RETURNING id", NULL);
        return bt_db_query_int(db, returning, values);
    }
    bt_db_run(db, sql, values);
    return db->failure ? BT_UNKNOWN : db->driver->last_id(db);
}

char *bt_db_query_text(BtDb *db, const char *sql, BtValues values)
{
    g_autoptr(BtRows) rows = bt_db_query(db, sql, values);

    return bt_rows_next(rows) ? bt_rows_copy(rows) : NULL;
}

BtLoad *bt_db_load(BtDb *db, const char *into)
{
    BtLoad *load = g_new(BtLoad, 1);

    *load = (BtLoad){.db = db, .into = into};
    return load;
}

void bt_load_row(BtLoad *load, BtValues values)
{
    BtDb *db = load->db;

    if (!db->failure && !load->loader)
        load->loader = db->driver->load(db, load->into, values.count);
    if (!db->failure)
        db->driver->load_row(db, load->loader, values);
}

void bt_load_end(BtLoad *load)
{
    if (load->loader)
        load->db->driver->load_end(load->db, load->loader);
    g_free(load);
}

void bt_db_require_writable(BtDb *db)
{
    if (!db->failure)
        db->driver->require_writable(db);
}

void bt_db_begin(BtDb *db, BtDbMode mode)
{
    if (db->depth == 0 && mode != BT_DB_READ)
        bt_db_require_writable(db);
    if (db->depth == 0 && !db->failure)
        db->driver->script(db, db->driver->begin[mode]);
    db->depth++;
}

bool bt_db_end(BtDb *db, GError **error)
{
    if (db->depth == 1 && !db->failure)
        db->driver->script(db, "COMMIT");
    if (--db->depth == 0 && db->failure)
        db->driver->rollback(db);
    return bt_db_check(db, error);
}

void bt_db_rollback(BtDb *db)
{
    bt_db_fail(db, BT_ERROR_UNAVAILABLE, "the transaction was abandoned");
    bt_db_end(db, NULL);
}
