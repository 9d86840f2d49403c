/* Which of a run's artifacts are worth downloading, and which files in them are a job's. */
#include "base/text.h"
#include "forge/github.h"

#include <string.h>

/* An artifact comes whole or not at all, so a larger one must have "timings" in its name. */
#define SMALL_ARTIFACT_BYTES (1 << 20)

bool bt_github_mentions_timings(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);

    return strstr(lower, "timings") != NULL;
}

bool bt_github_is_pack(const char *path)
{
    return path && bt_github_same_file(path, "buildtrend.pack");
}

bool bt_github_is_job_file(const BtGithub *github, const char *artifact, const char *path)
{
    if (bt_github_is_pack(path) ||
        bt_github_same_file(bt_or(path, artifact), github->options->timings_name))
        return true;
    return bt_github_mentions_timings(artifact) &&
           (!path || (bt_github_mentions_timings(path) && g_str_has_suffix(path, ".json")));
}

/* Its name without the words that may be a version, a date or a commit. */
static char *kind_of(const json_t *artifact)
{
    g_autoptr(GRegex) varying = g_regex_new("[[:xdigit:]]{7,}|\\d+", G_REGEX_RAW, 0, NULL);

    return g_regex_replace_literal(varying, bt_github_text(artifact, "name"), -1, 0, "", 0, NULL);
}

/* Each download is one of the repository's requests, so a kind that had no timings in a newer run
 * is not tried again. */
bool bt_github_may_hold_timings(const BtGithub *github, const json_t *artifact)
{
    const char *name = bt_github_text(artifact, "name");
    g_autofree char *kind = kind_of(artifact);

    return !json_is_true(json_object_get(artifact, "expired")) &&
           !bt_equal(name, github->history_artifact) && !bt_equal(name, "github-pages") &&
           (bt_github_mentions_timings(name) ||
            (bt_github_number(artifact, "size_in_bytes") <= SMALL_ARTIFACT_BYTES &&
             !json_is_false(json_object_get(github->holds_timings, kind))));
}

void bt_github_remember_kind(BtGithub *github, const json_t *artifact, bool has_timings)
{
    g_autofree char *kind = kind_of(artifact);

    if (has_timings || !json_object_get(github->holds_timings, kind))
        json_object_set_new(github->holds_timings, kind, json_boolean(has_timings));
}
