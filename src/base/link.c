#include "base/link.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define GITLAB_JOB "/-/jobs/"
#define GITHUB_RUN "/actions/runs/"

char *bt_web_link(const char *url)
{
    if (!url || (g_ascii_strncasecmp(url, "https://", strlen("https://")) != 0 &&
                 g_ascii_strncasecmp(url, "http://", strlen("http://")) != 0))
        return NULL;
    const char *authority = strchr(url, '/') + 2;
    const char *at = g_strrstr_len(authority, (gssize)strcspn(authority, "/?#"), "@");

    return g_strdup_printf("%.*s%s", (int)(authority - url), url, at ? at + 1 : authority);
}

/* Ready for a path to be appended: without a closing slash or ".git". */
static char *repository_link(const char *url)
{
    char *repository = bt_web_link(url);

    if (!repository)
        return NULL;
    if (g_str_has_suffix(repository, "/"))
        repository[strlen(repository) - 1] = '\0';
    if (g_str_has_suffix(repository, ".git"))
        repository[strlen(repository) - strlen(".git")] = '\0';
    return repository;
}

typedef enum { FORGE_UNKNOWN, FORGE_GITLAB, FORGE_GITHUB } Forge;

static Forge forge_of(const char *repository, const char *job_url)
{
    const char *authority = strchr(repository, '/') + 1;
    g_autofree char *host = g_ascii_strdown(authority, (gssize)strcspn(authority + 1, "/") + 1);

    /* The host comes first, since one forge's CI may build another's repository. */
    if (strstr(host, "github"))
        return FORGE_GITHUB;
    if (strstr(host, "gitlab") || (job_url && strstr(job_url, GITLAB_JOB)))
        return FORGE_GITLAB;
    return job_url && strstr(job_url, GITHUB_RUN) ? FORGE_GITHUB : FORGE_UNKNOWN;
}

char *bt_commits_link(const char *repository_url, const char *job_url, const char *from,
                      const char *to)
{
    g_autofree char *repository = repository_link(repository_url);

    if (!repository || g_str_has_suffix(repository, ":/") || !to || !*to)
        return NULL;
    Forge forge = forge_of(repository, job_url);
    GString *link = g_string_new(repository);

    if (from && *from) {
        g_string_append(link, forge == FORGE_GITHUB ? "/compare/" : "/-/compare/");
        g_string_append(g_string_append_uri_escaped(link, from, NULL, false), "...");
    } else {
        /* Most forges answer at the second. */
        g_string_append(link, forge == FORGE_GITLAB ? "/-/commit/" : "/commit/");
    }
    return g_string_free(g_string_append_uri_escaped(link, to, NULL, false), false);
}

char *bt_pipeline_link(const char *job_url, const char *pipeline_id)
{
    g_autofree char *job = pipeline_id ? bt_web_link(job_url) : NULL;
    const char *gitlab = job ? g_strrstr(job, GITLAB_JOB) : NULL;
    const char *end = gitlab || !job ? gitlab : g_strrstr(job, GITHUB_RUN);

    if (!end)
        return NULL;
    GString *link = g_string_new_len(job, end - job);
    g_string_append(link, gitlab ? "/-/pipelines/" : GITHUB_RUN);
    return g_string_free(g_string_append_uri_escaped(link, pipeline_id, NULL, false), false);
}
