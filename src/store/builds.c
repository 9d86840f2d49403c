#include "store/builds.h"
#include "model/merge_queue.h"

#include "base/text.h"
#include "store/build_row.h"
#include "store/scope.h"
#include "store/template.h"

static void add_names(BtSql *sql, const BtBuildFilter *filter, bool as_given)
{
    if (as_given)
        g_string_append(sql->text,
                        " AND j.id IN (SELECT job_id FROM builds WHERE given_name IS NOT NULL");
    bt_sql_add(sql, as_given ? " AND given_site = ?" : " AND j.site = ?", bt_text(filter->site));
    bt_sql_add(sql, as_given ? " AND given_name = ?" : " AND j.name = ?", bt_text(filter->name));
    g_string_append(sql->text, as_given ? ")" : "");
}

static bool has_named_job(const BtStore *store, const BtBuildFilter *filter)
{
    g_autoptr(BtSql) sql = bt_sql_new("SELECT 1 FROM jobs j, projects p WHERE p.id = j.project_id");

    bt_scope_add(store, sql);
    bt_sql_add(sql, " AND p.name = ?", bt_text(filter->project));
    add_names(sql, filter, false);
    g_string_append(sql->text, " LIMIT 1");
    return bt_known(bt_db_query_sql_int(store->db, sql));
}

static void add_job_conditions(const BtStore *store, BtSql *sql, const BtBuildFilter *filter)
{
    bt_scope_add(store, sql);
    bt_sql_add(sql, " AND j.id = ?", bt_unless_zero(filter->job_id));
    bt_sql_add(sql, " AND p.name = ?", bt_text(filter->project));
    add_names(sql, filter, (filter->site || filter->name) && !has_named_job(store, filter));
}

void bt_job_free(BtJob *job)
{
    g_free(job->project);
    g_free(job->site);
    g_free(job->name);
    g_free(job->repository_url);
    g_free(job);
}

/* Sorted here, since the engines collate differently. */
static int by_names(const void *a, const void *b)
{
    const BtJob *left = *(BtJob *const *)a, *right = *(BtJob *const *)b;
    int order = g_strcmp0(left->project, right->project);

    if (order == 0)
        order = g_strcmp0(left->site, right->site);
    return order ? order : g_strcmp0(left->name, right->name);
}

GPtrArray *bt_store_find_jobs(BtStore *store, const BtBuildFilter *filter, GError **error)
{
    GPtrArray *jobs = g_ptr_array_new_with_free_func((GDestroyNotify)bt_job_free);
    g_autoptr(BtSql) sql =
        bt_sql_new("SELECT j.id, p.id, j.writes, p.name, j.site, j.name, coalesce(p.repository_url,"
                   " p.reported_url), j.retired FROM jobs j, projects p WHERE p.id = j.project_id");

    add_job_conditions(store, sql, filter);
    g_autoptr(BtRows) rows = bt_db_query_sql(store->db, sql);
    while (bt_rows_next(rows)) {
        BtJob *job = g_new(BtJob, 1);
        job->id = bt_rows_int(rows);
        job->project_id = bt_rows_int(rows);
        job->writes = bt_rows_int(rows);
        job->project = bt_rows_copy(rows);
        job->site = bt_rows_copy(rows);
        job->name = bt_rows_copy(rows);
        job->repository_url = bt_rows_copy(rows);
        job->retired = bt_rows_bool(rows);
        g_ptr_array_add(jobs, job);
    }
    g_ptr_array_sort(jobs, by_names);
    return bt_store_checked(store, jobs, error);
}

BtJob *bt_store_job_of(BtStore *store, const BtBuild *build, GError **error)
{
    g_autoptr(GPtrArray) jobs =
        bt_store_find_jobs(store, &(BtBuildFilter){.job_id = build->job_id}, error);

    if (jobs && jobs->len == 0)
        bt_fail(error, BT_ERROR_NOT_FOUND, "the job '%s' no longer exists", build->name);
    if (!jobs || jobs->len == 0)
        return NULL;
    g_ptr_array_set_free_func(jobs, NULL);
    return jobs->pdata[0];
}

/* A Nightly stamp names an hour at which nothing started, and people look builds up by it. */
static void add_start_condition(BtSql *sql, BtTimeSpan span)
{
    BtValue from = bt_int(span.start_ms), to = bt_int(span.start_ms + span.length_ms);

    bt_sql_add(sql, " AND (b.start_ms >= ?", from);
    bt_sql_add(sql, " AND b.start_ms < ?", to);
    if (span.length_ms < BT_DAY_MS)
        bt_sql_add(sql,
                   " OR b.nominal_ms = ? AND b.start_ms NOT BETWEEN ? AND b.nominal_ms + 59999",
                   from);
    g_string_append_c(sql->text, ')');
}

static void add_build_conditions(const BtStore *store, BtSql *sql, const BtBuildFilter *filter)
{
    add_job_conditions(store, sql, filter);
    bt_sql_add(sql, " AND b.id = ?", bt_unless_zero(filter->id));
    bt_sql_add(sql, " AND b.group_name = ?", bt_text(filter->group));
    bt_sql_add(sql, " AND b.branch = ?", bt_text(filter->branch));
    bt_sql_add(sql, " AND lower(substr(b.sha, 1, length(?))) = lower(?)", bt_text(filter->commit));
    if (filter->start.length_ms > 0)
        add_start_condition(sql, filter->start);
    g_string_append(sql->text, " ORDER BY b.start_ms DESC, b.id DESC");
    bt_sql_add(sql, " LIMIT ?", bt_unless_zero(filter->limit));
}

GPtrArray *bt_store_find_builds(BtStore *store, const BtBuildFilter *filter, GError **error)
{
    GPtrArray *builds = g_ptr_array_new_with_free_func((GDestroyNotify)bt_build_free);
    g_autoptr(BtSql) sql = bt_build_row_select();
    /* Ids are far cheaper to sort than whole rows. */
    bool sorts_ids = filter->limit > 0 && !filter->id;

    if (sorts_ids)
        g_string_append(sql->text, " AND b.id IN (SELECT b.id FROM builds b, jobs j, projects p"
                                   " WHERE j.id = b.job_id AND p.id = j.project_id");
    add_build_conditions(store, sql, filter);
    if (sorts_ids)
        g_string_append(sql->text, ") ORDER BY b.start_ms DESC, b.id DESC");
    g_autoptr(BtRows) rows = bt_db_query_sql(store->db, sql);
    while (bt_rows_next(rows))
        g_ptr_array_add(builds, bt_build_row_read(rows));
    return bt_store_checked(store, builds, error);
}

static void free_revision(void *data)
{
    BtRevision *revision = data;

    g_free((char *)revision->sha);
    g_free((char *)revision->parents);
    g_free((char *)revision->subject);
    g_free(revision);
}

GPtrArray *bt_store_find_revisions(BtStore *store, int64_t project_id, GError **error)
{
    GPtrArray *revisions = g_ptr_array_new_with_free_func(free_revision);
    g_autoptr(BtRows) rows = bt_db_query(
        store->db,
        "SELECT sha, parents, subject, time_ms, first_seen_ms FROM commits WHERE project_id = $1",
        BT_VALUES(bt_int(bt_scope_project(store, project_id))));

    while (bt_rows_next(rows)) {
        BtRevision *revision = g_new0(BtRevision, 1);
        revision->sha = bt_rows_copy(rows);
        revision->parents = bt_rows_copy(rows);
        revision->subject = bt_rows_copy(rows);
        revision->time_ms = bt_rows_int(rows);
        revision->first_seen_ms = bt_rows_int(rows);
        g_ptr_array_add(revisions, revision);
    }
    return bt_store_checked(store, revisions, error);
}

GPtrArray *bt_store_find_outcomes(BtStore *store, int64_t project_id, GError **error)
{
    GPtrArray *outcomes = g_ptr_array_new_with_free_func((GDestroyNotify)bt_build_free);
    g_autoptr(BtRows) rows = bt_db_query(
        store->db,
        "SELECT sha, branch, max(was_default), min(start_ms),"
        " max(CASE WHEN failed = 1 THEN end_ms END) FROM"
        " (SELECT b.sha, b.branch, max(b.was_default) AS was_default, min(b.failed) AS failed,"
        "  min(b.start_ms) AS start_ms, max(coalesce(b.end_ms, b.start_ms)) AS end_ms"
        "  FROM jobs j JOIN builds b ON b.job_id = j.id"
        "  WHERE j.project_id = $1 AND b.sha IS NOT NULL GROUP BY b.sha, b.branch, j.id) each_job"
        " GROUP BY sha, branch",
        BT_VALUES(bt_int(bt_scope_project(store, project_id))));

    while (bt_rows_next(rows)) {
        BtBuild *outcome = g_new0(BtBuild, 1);
        outcome->commit = bt_rows_copy(rows);
        outcome->branch = bt_rows_copy(rows);
        outcome->was_default = bt_rows_bool(rows);
        outcome->start_ms = bt_rows_int(rows);
        outcome->end_ms = bt_rows_int(rows);
        g_ptr_array_add(outcomes, outcome);
    }
    return bt_store_checked(store, outcomes, error);
}

bool bt_store_has_later_commit(BtStore *store, const BtBuild *build, bool *found, GError **error)
{
    *found = bt_known(bt_db_query_int(
        store->db,
        "SELECT 1 FROM jobs j, commits own, commits c WHERE j.id = $1"
        " AND own.project_id = j.project_id AND own.sha = $2"
        " AND c.project_id = j.project_id AND c.sha <> own.sha"
        " AND (coalesce(c.time_ms, c.first_seen_ms) >= coalesce(own.time_ms, own.first_seen_ms)"
        "  OR replace(c.parents, own.sha, '') <> c.parents) LIMIT 1",
        BT_VALUES(bt_int(build->job_id), bt_text(build->commit))));
    return bt_db_check(store->db, error);
}

const char *const bt_usual_default_branches[] = {"main", "master", "develop", "trunk", NULL};

/* The most built of the usual names, else the most built, unless more builds name no branch. */
static char *guess_default_branch(BtDb *db, BtValue project)
{
    g_autoptr(BtRows) rows =
        bt_db_query(db,
                    "SELECT b.branch, count(*) FROM jobs j JOIN builds b ON b.job_id = j.id"
                    " WHERE j.project_id = $1 AND b.branch IS NOT NULL"
                    " GROUP BY b.branch ORDER BY count(*) DESC, min(b.id)",
                    BT_VALUES(project));
    g_autofree char *most_built = NULL;
    int64_t most = 0;

    while (bt_rows_next(rows)) {
        const char *built = bt_rows_text(rows);
        BtQueueEntry entry;
        g_autofree char *branch = bt_queue_entry_parse(built, &entry)
                                      ? g_strndup(entry.target, entry.target_size)
                                      : g_strdup(built);
        if (!branch)
            continue;
        if (g_strv_contains(bt_usual_default_branches, branch))
            return g_strdup(branch);
        if (!most_built) {
            most_built = g_strdup(branch);
            most = bt_rows_int(rows);
        }
    }
    if (most_built && most > bt_db_query_int(db,
                                             "SELECT count(*) FROM jobs j JOIN builds b ON b.job_id"
                                             " = j.id WHERE j.project_id = $1 AND b.branch IS NULL",
                                             BT_VALUES(project)))
        return g_steal_pointer(&most_built);
    return g_strdup("");
}

char *bt_store_default_branch(BtStore *store, int64_t project_id, GError **error)
{
    BtValue project = bt_int(bt_scope_project(store, project_id));
    g_autofree char *branch = bt_db_query_text(
        store->db, "SELECT coalesce(default_branch, reported_branch) FROM projects WHERE id = $1",
        BT_VALUES(project));

    if (!branch)
        branch = guess_default_branch(store->db, project);
    return bt_db_check(store->db, error) ? g_steal_pointer(&branch) : NULL;
}

static void free_part(void *data)
{
    BtStoredPart *part = data;

    g_free(part->kind);
    g_strfreev(part->subprojects);
    g_free(part->line);
    g_free(part->details);
    g_free(part);
}

GPtrArray *bt_store_find_parts(BtStore *store, const BtBuildFilter *filter, GError **error)
{
    GPtrArray *parts = g_ptr_array_new_with_free_func(free_part);
    g_autoptr(BtSql) sql = bt_sql_new(
        "SELECT build_id, kind, subprojects, start_ms, end_ms, exit_code, line, details, log_blob"
        " FROM parts WHERE build_id IN (SELECT b.id FROM builds b, jobs j, projects p"
        " WHERE j.id = b.job_id AND p.id = j.project_id");

    add_build_conditions(store, sql, filter);
    g_string_append(sql->text, ") ORDER BY build_id, position");
    g_autoptr(BtRows) rows = bt_db_query_sql(store->db, sql);
    while (bt_rows_next(rows)) {
        BtStoredPart *part = g_new(BtStoredPart, 1);
        part->build_id = bt_rows_int(rows);
        part->kind = bt_rows_copy(rows);
        part->subprojects = bt_template_to_list(bt_rows_text(rows));
        part->start_ms = bt_rows_int(rows);
        part->end_ms = bt_rows_int(rows);
        part->exit_code = bt_rows_int(rows);
        part->line = bt_rows_copy(rows);
        part->details = bt_rows_copy(rows);
        part->log_blob = bt_rows_int(rows);
        g_ptr_array_add(parts, part);
    }
    return bt_store_checked(store, parts, error);
}
