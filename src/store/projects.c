#include "store/projects.h"

#include "base/text.h"
#include "store/scope.h"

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
    g_autoptr(BtSql) sql =
        bt_sql_new("SELECT id, name, private, coalesce(default_branch, reported_branch),"
                   " coalesce(repository_url, reported_url), coalesce(nightly_start, '00:00:00')"
                   " FROM projects p WHERE 1 = 1");

    bt_scope_add(store, sql);
    bt_sql_add(sql, " AND name = ?", bt_text(name));
    g_string_append(sql->text, " ORDER BY id");
    g_autoptr(BtRows) rows = bt_db_query_sql(store->db, sql);
    while (bt_rows_next(rows)) {
        BtProject *project = g_new(BtProject, 1);
        project->id = bt_rows_int(rows);
        project->name = bt_rows_copy(rows);
        project->visibility = bt_rows_bool(rows) ? "private" : "public";
        project->default_branch = bt_rows_copy(rows);
        project->repository_url = bt_rows_copy(rows);
        project->nightly_start = bt_rows_copy(rows);
        g_ptr_array_add(projects, project);
    }
    return bt_store_checked(store, projects, error);
}

bool bt_store_hides_projects(const BtStore *store)
{
    return !store->scope.all_projects && !store->scope.writes;
}

bool bt_store_project_id(BtStore *store, const char *name, int64_t *id, GError **error)
{
    g_autoptr(GPtrArray) projects = bt_store_find_projects(store, NULL, error);

    if (!projects)
        return false;

    g_autofree const char **names = g_new0(const char *, projects->len + 1);
    for (guint i = 0; i < projects->len; i++) {
        const BtProject *project = projects->pdata[i];
        if (bt_equal(project->name, name)) {
            *id = project->id;
            return true;
        }
        names[i] = project->name;
    }
    const char *closest = bt_text_closest(name, names);
    if (closest)
        return bt_fail(error, BT_ERROR_NOT_FOUND, "there is no project '%s'; did you mean '%s'?",
                       name, closest);
    return bt_fail(error, BT_ERROR_NOT_FOUND,
                   "there is no project '%s'; 'buildtrend project create' makes one", name);
}

static BtValue setting_column(BtDb *db, const char *what, const char *text)
{
    return bt_nonempty(text) ? bt_name_column(db, what, text) : bt_text(text);
}

static void save_settings(BtDb *db, int64_t id, const BtProjectSettings *settings)
{
    const char *visibility = settings->visibility;

    bt_db_run(db,
              "UPDATE projects SET private = coalesce($2, private),"
              " default_branch = nullif(coalesce($3, default_branch), ''),"
              " repository_url = nullif(coalesce($4, repository_url), ''),"
              " nightly_start = nullif(coalesce($5, nightly_start), '') WHERE id = $1",
              BT_VALUES(bt_int(id),
                        visibility ? bt_int(!bt_equal(visibility, "public")) : bt_null(),
                        setting_column(db, "default branch", settings->default_branch),
                        setting_column(db, "repository's URL", settings->repository_url),
                        setting_column(db, "nightly start", settings->nightly_start)));
}

bool bt_store_add_project(BtStore *store, const char *name, const BtProjectSettings *settings,
                          GError **error)
{
    BtDb *db = store->db;

    bt_db_begin(db, BT_DB_WRITE);
    int64_t id = bt_db_query_int(
        db,
        "INSERT INTO projects (name, private) VALUES ($1, 1) ON CONFLICT DO NOTHING RETURNING id",
        BT_VALUES(bt_name_column(db, "project's name", name)));
    if (!bt_known(id))
        bt_db_fail(db, BT_ERROR_INPUT,
                   "there is already a project '%s'; 'buildtrend project set' changes it", name);
    save_settings(db, id, settings);
    return bt_db_end(db, error);
}

bool bt_store_set_project(BtStore *store, const char *name, const BtProjectSettings *settings,
                          GError **error)
{
    int64_t id = BT_UNKNOWN;

    if (!bt_store_project_id(store, name, &id, error))
        return false;
    bt_db_begin(store->db, BT_DB_WRITE);
    save_settings(store->db, id, settings);
    return bt_db_end(store->db, error);
}

static int64_t find_or_insert(BtDb *db, const char *find, const char *insert, BtValues values)
{
    int64_t id = bt_db_query_int(db, find, values);

    if (bt_known(id))
        return id;
    bt_db_run(db, insert, values);
    return bt_db_query_int(db, find, values);
}

/* The error is the same whether or not there is such a project. */
int64_t bt_store_ensure_project(BtStore *store, const char *name)
{
    static const char find[] = "SELECT id FROM projects WHERE name = $1";
    BtValues values = BT_VALUES(bt_name_column(store->db, "project's name", name));

    if (store->scope.all_projects)
        return find_or_insert(
            store->db, find,
            store->scope.makes_private
                ? "INSERT INTO projects (name, private) VALUES ($1, 1) ON CONFLICT DO NOTHING"
                : "INSERT INTO projects (name) VALUES ($1) ON CONFLICT DO NOTHING",
            values);

    int64_t id = bt_scope_project(store, bt_db_query_int(store->db, find, values));
    if (!bt_known(id))
        bt_db_fail(store->db, BT_ERROR_DENIED, "the token may not write to the project '%s'",
                   values.at[0].text);
    return id;
}
