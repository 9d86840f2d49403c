#include "store/repositories.h"

#include "base/text.h"

#include <string.h>

enum { LONGEST_URL = 1000 }; /* it is part of a key */

/* By the part alone, so that the order of arrival does not matter. */
static bool is_of_default_branch(const BtPart *part)
{
    if (!bt_nonempty(part->branch))
        return true;
    if (bt_nonempty(part->default_branch))
        return bt_equal(part->branch, part->default_branch);
    return g_strv_contains(bt_usual_default_branches, part->branch);
}

void bt_repository_report(BtDb *db, int64_t project_id, const BtBuild *build, const BtPart *part)
{
    if (!bt_nonempty(part->repository_url) || strlen(part->repository_url) > LONGEST_URL)
        return;
    bt_db_run(db,
              "INSERT INTO repositories (project_id, url, on_default, sha, last_ms)"
              " VALUES ($1, $2, $3, $4, $5) ON CONFLICT (project_id, url, on_default) DO UPDATE SET"
              " sha = CASE WHEN excluded.sha = repositories.sha THEN excluded.sha END,"
              " last_ms = CASE WHEN excluded.last_ms > repositories.last_ms"
              "  THEN excluded.last_ms ELSE repositories.last_ms END",
              BT_VALUES(bt_int(project_id), bt_text(part->repository_url),
                        bt_int(is_of_default_branch(part)), bt_text(bt_or(build->commit, "")),
                        bt_int(build->start_ms)));
    /* A fork has a default branch too, so it takes a second commit to tell that a project moved. */
    bt_db_run(db,
              "UPDATE projects SET reported_url = (SELECT url FROM repositories"
              " WHERE project_id = $1 ORDER BY on_default DESC, sha IS NULL DESC, last_ms DESC,"
              " url LIMIT 1) WHERE id = $1",
              BT_VALUES(bt_int(project_id)));
}
