#include "store/files.h"

#include "store/scope.h"

static void free_file(void *data)
{
    BtStoredFile *file = data;

    g_free(file->subproject);
    g_free(file->type);
    g_free(file->kind);
    g_free(file->name);
    g_free(file->sha1);
    g_free(file);
}

GPtrArray *bt_store_find_files(BtStore *store, const BtBuild *build, GError **error)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(free_file);
    g_autoptr(BtRows) rows =
        bt_db_query(store->db,
                    "SELECT id, size, blob_id, owner_kind, owner_position, subproject, type, kind,"
                    " name, sha1 FROM files WHERE build_id = $1 ORDER BY id",
                    BT_VALUES(bt_int(build->id)));

    while (bt_rows_next(rows)) {
        BtStoredFile *file = g_new(BtStoredFile, 1);
        file->id = bt_rows_int(rows);
        file->size = bt_rows_int(rows);
        file->blob = bt_rows_int(rows);
        file->owner_kind = (BtStepKind)bt_rows_int(rows);
        file->owner_position = bt_rows_int(rows);
        file->subproject = bt_rows_copy(rows);
        file->type = bt_rows_copy(rows);
        file->kind = bt_rows_copy(rows);
        file->name = bt_rows_copy(rows);
        file->sha1 = bt_rows_copy(rows);
        g_ptr_array_add(files, file);
    }
    return bt_store_checked(store, files, error);
}

bool bt_store_find_file_build(BtStore *store, int64_t file_id, int64_t *build_id, GError **error)
{
    g_autoptr(BtSql) sql = bt_sql_new("SELECT b.id FROM files f, builds b WHERE b.id = f.build_id");

    bt_sql_add(sql, " AND f.id = ?", bt_int(MAX(file_id, 0)));
    bt_scope_add_for_build(store, sql);
    *build_id = bt_db_query_sql_int(store->db, sql);
    return bt_db_check(store->db, error);
}
