#include "store/job_names.h"

#include "base/each.h"
#include "base/text.h"
#include "store/build_row.h"
#include "store/builds.h"
#include "store/decisions.h"
#include "store/internal.h"
#include "store/job_move.h"

static int64_t find_job(BtDb *db, int64_t project_id, BtJobName job)
{
    return bt_db_query_int(
        db, "SELECT id FROM jobs WHERE project_id = $1 AND site = $2 AND name = $3",
        BT_VALUES(bt_int(project_id), bt_name_column(db, "site's name", job.site),
                  bt_name_column(db, "build's name", job.name)));
}

static int64_t ensure_job(BtDb *db, int64_t project_id, const GPtrArray *rules, BtJobName job)
{
    int64_t id = find_job(db, project_id, job);

    if (bt_known(id))
        return id;
    bt_db_run(db,
              "INSERT INTO jobs (project_id, site, name, retired) VALUES ($1, $2, $3, $4)"
              " ON CONFLICT DO NOTHING",
              BT_VALUES(bt_int(project_id), bt_text(job.site), bt_text(job.name),
                        bt_int(bt_job_rules_is_retired(rules, job))));
    return find_job(db, project_id, job);
}

int64_t bt_job_names_find(BtStore *store, int64_t project_id, const BtPart *part, bool *is_moved)
{
    BtJobName given = bt_job_name(part->site, part->name);
    int64_t id = find_job(store->db, project_id, given);

    /* No job has a name that is mapped to another. */
    *is_moved = false;
    if (bt_known(id))
        return id;
    g_autoptr(GPtrArray) rules = bt_store_job_rules(store, part->project);
    BtJobName job = bt_job_rules_resolve(rules, given);
    *is_moved = !bt_job_name_equal(job, given);
    return ensure_job(store->db, project_id, rules, job);
}

void bt_job_names_keep_given(BtDb *db, int64_t build_id, const BtPart *part)
{
    BtJobName given = bt_job_name(part->site, part->name);

    bt_db_run(db, "UPDATE builds SET given_site = $2, given_name = $3 WHERE id = $1",
              BT_VALUES(bt_int(build_id), bt_text(given.site), bt_text(given.name)));
}

char **bt_job_names_given(BtStore *store, int64_t build_id, GError **error)
{
    g_auto(GStrv) names = g_new0(char *, 3);
    g_autoptr(BtRows) rows =
        bt_db_query(store->db,
                    "SELECT coalesce(b.given_site, j.site), coalesce(b.given_name, j.name)"
                    " FROM builds b JOIN jobs j ON j.id = b.job_id WHERE b.id = $1",
                    BT_VALUES(bt_int(build_id)));

    if (bt_rows_next(rows)) {
        names[0] = bt_rows_copy(rows);
        names[1] = bt_rows_copy(rows);
    }
    return bt_db_check(store->db, error) ? g_steal_pointer(&names) : NULL;
}

void bt_job_names_add_given(BtSql *sql, const char *site, const char *name)
{
    BtJobName given = bt_job_name(site, name);

    bt_sql_add(sql, " AND coalesce(b.given_site, j.site) = ?", bt_text(given.site));
    bt_sql_add(sql, " AND coalesce(b.given_name, j.name) = ?", bt_text(given.name));
}

/* The builds of one job that came under the same names. */
typedef struct {
    int64_t job_id;
    BtJobName job, given, target;
    int64_t target_id;
} Source;

static const char *read_text(BtRows *rows, GStringChunk *texts)
{
    return g_string_chunk_insert_const(texts, bt_rows_text(rows));
}

/* The largest first. */
static GArray *read_sources(BtDb *db, int64_t project_id, const GPtrArray *rules,
                            GStringChunk *texts)
{
    GArray *sources = g_array_new(false, false, sizeof(Source));
    g_autoptr(BtRows) rows = bt_db_query(
        db,
        "SELECT j.id, j.site, j.name, coalesce(b.given_site, j.site),"
        " coalesce(b.given_name, j.name) FROM jobs j JOIN builds b ON b.job_id = j.id"
        " WHERE j.project_id = $1 GROUP BY j.id, j.site, j.name, b.given_site, b.given_name"
        " ORDER BY count(*) DESC, min(b.id)",
        BT_VALUES(bt_int(project_id)));

    while (bt_rows_next(rows)) {
        Source it = {.job_id = bt_rows_int(rows)};

        it.job.site = read_text(rows, texts);
        it.job.name = read_text(rows, texts);
        it.given.site = read_text(rows, texts);
        it.given.name = read_text(rows, texts);
        it.target = bt_job_rules_resolve(rules, it.given);
        g_array_append_val(sources, it);
    }
    return sources;
}

/* Moving a build rewrites all its rows, so each name goes to the job that has most of its builds
 * already. The id is 0 where that job has gone to another name. */
static void choose_targets(GArray *sources)
{
    BT_EACH (Source, it, sources) {
        const Source *first = &g_array_index(sources, Source, 0);
        bool is_taken = false;

        for (; first < it && !bt_job_name_equal(first->target, it->target); first++)
            is_taken |= first->target_id == it->job_id;
        it->target_id = first < it ? first->target_id : is_taken ? 0 : it->job_id;
    }
}

static bool is_in_place(const Source *it)
{
    return it->target_id == it->job_id && bt_job_name_equal(it->job, it->target);
}

/* Its builds keep their names, and the job's name becomes available. No part has an empty name. */
static void release_name(BtDb *db, const Source *it)
{
    g_autofree char *unique = g_uuid_string_random();

    bt_db_run(db,
              "UPDATE builds SET given_site = $2, given_name = $3"
              " WHERE job_id = $1 AND given_name IS NULL",
              BT_VALUES(bt_int(it->job_id), bt_text(it->job.site), bt_text(it->job.name)));
    bt_db_run(db, "UPDATE jobs SET site = '', name = $2 WHERE id = $1",
              BT_VALUES(bt_int(it->job_id), bt_text(unique)));
}

static void move_source(BtStore *store, const Source *it, int64_t to)
{
    g_autoptr(GPtrArray) builds = g_ptr_array_new_with_free_func((GDestroyNotify)bt_build_free);
    g_autoptr(BtSql) sql = bt_build_row_select();

    bt_sql_add(sql, " AND b.job_id = ?", bt_int(it->job_id));
    bt_job_names_add_given(sql, it->given.site, it->given.name);
    g_string_append(sql->text, " ORDER BY b.id");
    g_autoptr(BtRows) rows = bt_db_query_sql(store->db, sql);
    while (bt_rows_next(rows))
        g_ptr_array_add(builds, bt_build_row_read(rows));
    bt_job_move_builds(store, builds, it->job_id, to);
}

static void drop_if_empty(BtDb *db, int64_t job_id)
{
    static const char *const deletions[] = {
        "DELETE FROM steps WHERE job_id = $1",
        "DELETE FROM forms WHERE job_id = $1",
        "DELETE FROM evidence_items WHERE job_id = $1",
        "DELETE FROM kept_findings WHERE job_id = $1",
        "DELETE FROM webhook_jobs WHERE job_id = $1",
        "DELETE FROM jobs WHERE id = $1",
    };
    BtValues job = BT_VALUES(bt_int(job_id));

    if (bt_known(bt_db_query_int(db, "SELECT 1 FROM builds WHERE job_id = $1 LIMIT 1", job)))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(deletions); i++)
        bt_db_run(db, deletions[i], job);
}

static void place_builds(BtStore *store, int64_t project_id, const GPtrArray *rules)
{
    BtDb *db = store->db;
    g_autoptr(GStringChunk) texts = g_string_chunk_new(1024);
    g_autoptr(GArray) sources = read_sources(db, project_id, rules, texts);
    g_autoptr(GHashTable) changed = g_hash_table_new(g_int64_hash, g_int64_equal);

    choose_targets(sources);
    BT_EACH (Source, it, sources) {
        if (!is_in_place(it) && g_hash_table_add(changed, &it->job_id))
            release_name(db, it);
    }
    BT_EACH (const Source, it, sources) {
        if (it->target_id == it->job_id && g_hash_table_contains(changed, &it->job_id))
            bt_db_run(
                db, "UPDATE jobs SET site = $2, name = $3 WHERE id = $1",
                BT_VALUES(bt_int(it->job_id), bt_text(it->target.site), bt_text(it->target.name)));
    }
    BT_EACH (const Source, it, sources) {
        if (!g_hash_table_contains(changed, &it->job_id))
            continue;
        int64_t to = ensure_job(db, project_id, rules, it->target);

        bt_job_note_write(db, to);
        if (to != it->job_id)
            move_source(store, it, to);
        if (bt_job_name_equal(it->given, it->target))
            bt_db_run(db,
                      "UPDATE builds SET given_site = NULL, given_name = NULL"
                      " WHERE job_id = $1 AND given_site = $2 AND given_name = $3",
                      BT_VALUES(bt_int(to), bt_text(it->given.site), bt_text(it->given.name)));
        drop_if_empty(db, it->job_id);
    }
}

void bt_job_names_apply(BtStore *store, int64_t project_id, const char *project)
{
    g_autoptr(GPtrArray) rules = bt_store_job_rules(store, project);

    place_builds(store, project_id, rules);
    /* Inside a transaction errors are sticky, and the caller reports them. */
    g_autoptr(GPtrArray) jobs =
        bt_store_find_jobs(store, &(BtBuildFilter){.project = bt_or(project, "default")}, NULL);
    for (guint i = 0; jobs && i < jobs->len; i++) {
        const BtJob *job = jobs->pdata[i];

        if (job->retired != bt_job_rules_is_retired(rules, (BtJobName){job->site, job->name}))
            bt_db_run(store->db, "UPDATE jobs SET retired = $2, writes = writes + 1 WHERE id = $1",
                      BT_VALUES(bt_int(job->id), bt_int(!job->retired)));
    }
}
