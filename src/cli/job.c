#include "cli/job.h"

#include "base/text.h"

#include <string.h>

#define FIRST_SET(...) first_set((const char *const[]){__VA_ARGS__, NULL})

static const char *first_set(const char *const *names)
{
    while (*names && !bt_nonempty(g_getenv(*names)))
        names++;
    return *names ? g_getenv(*names) : NULL;
}

static const char *joined(GStringChunk *texts, const char *first, const char *second)
{
    g_autofree char *text = g_strconcat(first, second, NULL);

    return g_string_chunk_insert(texts, text);
}

static const char *without(const char *prefix, const char *text)
{
    return text && g_str_has_prefix(text, prefix) ? text + strlen(prefix) : text;
}

static const char *machine(GStringChunk *texts)
{
    const char *named = FIRST_SET("BUILDTREND_MACHINE", "CI_MACHINE");

    if (named || !bt_equal(g_getenv("RUNNER_ENVIRONMENT"), "github-hosted"))
        return named;
    return joined(texts, joined(texts, "github-", g_getenv("RUNNER_OS")),
                  joined(texts, "-", g_getenv("RUNNER_ARCH")));
}

/* A fork's branch may be named like one of ours. */
static const char *request_branch(GStringChunk *texts, const char *default_branch)
{
    const char *source =
        FIRST_SET("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "GITHUB_HEAD_REF", "CI_COMMIT_REF_NAME");
    const char *target = FIRST_SET("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "GITHUB_BASE_REF");
    const char *number = FIRST_SET("CI_MERGE_REQUEST_IID");
    const char *ref = bt_or(g_getenv("GITHUB_REF"), "");

    /* This name does not include the target, so it is used only for merge trains to the default
     * branch. */
    if (bt_equal(g_getenv("CI_MERGE_REQUEST_EVENT_TYPE"), "merge_train") && number &&
        bt_equal(target, default_branch))
        return joined(texts, joined(texts, "merge-requests/", number), "/train");
    if (source && !bt_equal(source, "main") && !bt_equal(source, "master") &&
        !bt_equal(source, default_branch) && !bt_equal(source, target))
        return source;
    if (g_str_has_prefix(ref, "refs/pull/"))
        return g_string_chunk_insert_len(texts, ref, strrchr(ref, '/') - ref);
    return number ? joined(texts, "merge-requests/", number) : joined(texts, "pull/", source);
}

static const char *branch(GStringChunk *texts, const char *default_branch)
{
    const char *tag = FIRST_SET("CI_COMMIT_TAG");

    if (FIRST_SET("CI_MERGE_REQUEST_IID", "GITHUB_HEAD_REF"))
        return request_branch(texts, default_branch);
    return tag ? joined(texts, "tags/", tag)
               : FIRST_SET("CI_COMMIT_BRANCH", "CI_COMMIT_REF_NAME", "GITHUB_REF",
                           "GITHUB_REF_NAME");
}

void bt_cli_job_defaults(BtImportOptions *options, GStringChunk *texts)
{
    const char *default_branch = FIRST_SET("BUILDTREND_DEFAULT_BRANCH", "CI_DEFAULT_BRANCH");
    const char *ref = branch(texts, default_branch);

    options->defaults.site = machine(texts);
    options->defaults.name = FIRST_SET("BUILDTREND_JOB", "CI_JOB_NAME", "GITHUB_JOB");
    options->defaults.commit = FIRST_SET("BUILDTREND_SHA", "CI_COMMIT_SHA", "GITHUB_SHA");
    options->defaults.branch =
        bt_or(g_getenv("BUILDTREND_BRANCH"), without("refs/", without("refs/heads/", ref)));
    options->defaults.default_branch = default_branch;
}
