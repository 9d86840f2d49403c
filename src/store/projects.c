#include "store/projects.h"

#include "store/internal.h"

static void free_project(void *data)
{
    BtProject *project = data;

    g_free(project->name);
    g_free(project->default_branch);
    g_free(project->repository_url);
    g_free(project->nightly_start);
    g_free(project);
}

GPtrArray *bt_store_find_projects(BtStore *store, const char *name, GError **error)
{
    GPtrArray *projects = g_ptr_array_new_with_free_func(free_project);
    g_autoptr(BtSql) sql = bt_sql_new(
        "SELECT id, name, coalesce(default_branch, reported_branch), coalesce(repository_url,"
        " reported_url), coalesce(nightly_start, '00:00:00') FROM projects p WHERE 1 = 1");

    bt_sql_add(sql, " AND name = ?", bt_text(name));
    g_string_append(sql->text, " ORDER BY id");
    g_autoptr(BtRows) rows = bt_db_query_sql(store->db, sql);
    while (bt_rows_next(rows)) {
        BtProject *project = g_new(BtProject, 1);
        project->id = bt_rows_int(rows);
        project->name = bt_rows_copy(rows);
        project->default_branch = bt_rows_copy(rows);
        project->repository_url = bt_rows_copy(rows);
        project->nightly_start = bt_rows_copy(rows);
        g_ptr_array_add(projects, project);
    }
    return bt_store_checked(store, projects, error);
}
