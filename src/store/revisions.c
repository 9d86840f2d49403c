#include "store/revisions.h"

#include "base/text.h"
#include "store/commit_files.h"
#include "store/internal.h"
#include "store/projects.h"
#include "store/repositories.h"

static void save_revision(BtDb *db, int64_t project_id, const BtRevision *revision)
{
    /* A shallow clone knows fewer parents than there are, so the longer list stays. */
    bt_db_run(
        db,
        "INSERT INTO commits (project_id, sha, parents, subject, time_ms, first_seen_ms)"
        " VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (project_id, sha) DO UPDATE SET"
        " parents = CASE WHEN length(excluded.parents) >= length(coalesce(commits.parents, ''))"
        "  THEN excluded.parents ELSE commits.parents END,"
        " subject = coalesce(excluded.subject, commits.subject),"
        " time_ms = coalesce(excluded.time_ms, commits.time_ms),"
        " first_seen_ms = CASE WHEN excluded.first_seen_ms < commits.first_seen_ms"
        "  THEN excluded.first_seen_ms"
        "  ELSE coalesce(commits.first_seen_ms, excluded.first_seen_ms) END",
        BT_VALUES(bt_int(project_id), bt_name_column(db, "commit", revision->sha),
                  bt_text(bt_nonempty(revision->parents)), bt_text(bt_nonempty(revision->subject)),
                  bt_int(revision->time_ms), bt_int(revision->first_seen_ms)));
}

void bt_merge_reports(BtDb *db, int64_t project_id, const BtBuild *build, const BtPart *part)
{
    BtRevision revision = part->revision;

    revision.sha = build->commit;
    if (!bt_known(revision.first_seen_ms) || revision.first_seen_ms > build->start_ms)
        revision.first_seen_ms = build->start_ms;
    if (revision.sha)
        save_revision(db, project_id, &revision);
    if (bt_nonempty(part->default_branch))
        bt_db_run(
            db,
            "UPDATE projects SET reported_branch = $2, reported_ms = $3"
            " WHERE id = $1 AND reported_ms <= $3",
            BT_VALUES(bt_int(project_id), bt_text(part->default_branch), bt_int(build->start_ms)));
    bt_repository_report(db, project_id, build, part);
}

void bt_merge_revision(BtStore *store, const char *project, const BtRevision *revision)
{
    int64_t project_id = bt_store_ensure_project(store, project);

    save_revision(store->db, project_id, revision);
    bt_commit_files_save(store->db, project_id, revision);
}
