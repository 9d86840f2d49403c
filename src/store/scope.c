#include "store/scope.h"

void bt_scope_add(const BtStore *store, BtSql *sql)
{
    if (!store->scope.all_projects)
        bt_sql_add(sql, store->scope.writes ? " AND p.id = ?" : " AND (p.id = ? OR p.private = 0)",
                   bt_int(MAX(store->scope.project_id, 0)));
}

void bt_scope_add_for_build(const BtStore *store, BtSql *sql)
{
    g_string_append(
        sql->text,
        " AND b.job_id IN (SELECT j.id FROM jobs j, projects p WHERE p.id = j.project_id");
    bt_scope_add(store, sql);
    g_string_append_c(sql->text, ')');
}

static int64_t keep_in_scope(const BtStore *store, const char *query, int64_t id)
{
    if (store->scope.all_projects || !bt_known(id))
        return id;

    g_autoptr(BtSql) sql = bt_sql_new("SELECT 1 FROM ");
    bt_sql_add(sql, query, bt_int(id));
    bt_scope_add(store, sql);
    return bt_known(bt_db_query_sql_int(store->db, sql)) ? id : BT_UNKNOWN;
}

int64_t bt_scope_project(const BtStore *store, int64_t project_id)
{
    return keep_in_scope(store, "projects p WHERE p.id = ?", project_id);
}

int64_t bt_scope_job(const BtStore *store, int64_t job_id)
{
    return keep_in_scope(store, "jobs j, projects p WHERE p.id = j.project_id AND j.id = ?",
                         job_id);
}
