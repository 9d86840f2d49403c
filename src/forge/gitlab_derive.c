/* Makes a record from the log of a job that recorded nothing. */
#include "base/text.h"
#include "forge/gitlab.h"
#include "formats/job_log.h"
#include "net/url.h"

#include <string.h>

/* How RADIUSS Shared CI names the trigger job of each machine. */
#define TRIGGER_SUFFIX "-build-and-test"

/* A public project shows its logs to anyone, though not through the API. */
static BtReply *get_public_log(const BtGitlab *gitlab, const BtGitlabJob *job, GError **error)
{
    const char *page = bt_json_text(job->listed, "web_url");
    const char *project = bt_or(bt_nonempty(g_getenv("CI_PROJECT_URL")), gitlab->api_url);

    if (page && bt_url_same_origin(page, project)) {
        g_autofree char *url = g_strconcat(page, "/raw", NULL);
        const BtClientRequest request = {.url = url, .anonymous = true};
        g_autoptr(BtReply) reply = bt_client_send(gitlab->client, &request, error);

        if (!reply)
            return NULL;
        bool is_login =
            reply->redirected &&
            g_str_has_prefix(bt_or(bt_reply_header(reply, "content-type"), ""), "text/html");
        if (!is_login && reply->status != 401 && reply->status != 403)
            return bt_reply_check(reply, error) ? g_steal_pointer(&reply) : NULL;
    }
    bt_fail(
        error, BT_ERROR_DENIED,
        "the log of job %s may not be read; set GITLAB_TOKEN to a token with the read_api scope",
        job->id);
    return NULL;
}

static BtReply *get_log(const BtGitlab *gitlab, const BtGitlabJob *job, GError **error)
{
    g_autofree char *url = bt_gitlab_url(gitlab, job->project_id, "jobs/%s/trace", job->id);
    g_autoptr(GError) failure = NULL;
    BtReply *reply = bt_gitlab_get(gitlab, url, 0, &failure);

    if (g_error_matches(failure, BT_ERROR, BT_ERROR_DENIED))
        return get_public_log(gitlab, job, error);
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return reply;
}

static bool shares_its_name(const BtGitlabTree *tree, const BtGitlabJob *job)
{
    for (guint i = 0; i < tree->jobs->len; i++) {
        const BtGitlabJob *other = tree->jobs->pdata[i];

        if (!bt_equal(other->pipeline_id, job->pipeline_id) &&
            bt_equal(bt_json_text(other->listed, "name"), bt_json_text(job->listed, "name")))
            return true;
    }
    return false;
}

/* The name that the job records under, if that is known; else one that stays the same from run to
 * run, as the runner's does not. */
static char *choose_machine(const BtGitlabTree *tree, const BtGitlabJob *job,
                            BtCollection *collection)
{
    g_autofree char *recorded =
        bt_collection_machine_of(collection, bt_json_text(job->listed, "name"));
    const char *trigger = bt_or(job->trigger, "");
    const json_t *tags = json_object_get(job->listed, "tag_list");
    const char *least_tag = NULL;

    if (recorded && strstr(trigger, recorded))
        return g_steal_pointer(&recorded);
    if (g_str_has_suffix(trigger, TRIGGER_SUFFIX))
        return g_strndup(trigger, strlen(trigger) - strlen(TRIGGER_SUFFIX));
    if (recorded && !shares_its_name(tree, job))
        return g_steal_pointer(&recorded);
    for (size_t i = 0; i < json_array_size(tags); i++) {
        const char *tag = json_string_value(json_array_get(tags, i));
        if (tag && (!least_tag || strcmp(tag, least_tag) < 0))
            least_tag = tag;
    }
    return g_strdup(bt_or(job->trigger, bt_or(least_tag, "gitlab")));
}

static bool is_runners(const json_t *section)
{
    static const char *const stages[] = {"resolve_secrets",
                                         "prepare_executor",
                                         "prepare_script",
                                         "get_sources",
                                         "restore_cache",
                                         "download_artifacts",
                                         "step_script",
                                         "build_script",
                                         "after_script",
                                         "archive_cache",
                                         "archive_cache_on_failure",
                                         "upload_artifacts_on_success",
                                         "upload_artifacts_on_failure",
                                         "cleanup_file_variables",
                                         NULL};
    const char *name = bt_or(bt_json_text(section, "name"), "");

    return g_strv_contains(stages, name) || g_str_has_prefix(name, "section_script_step_");
}

/* A script's own sections, if it has any, go without the runner's, as in a recorded file. */
static void prefer_own_sections(json_t *record)
{
    const json_t *sections = json_object_get(record, "sections"); /* parents come first */
    g_autoptr(json_t) own = json_array();
    g_autoptr(GPtrArray) around = g_ptr_array_new(); /* the own sections that are open */

    for (size_t i = 0; i < json_array_size(sections); i++) {
        json_t *section = json_array_get(sections, i);
        json_int_t depth = json_integer_value(json_object_get(section, "depth"));
        const json_t *parent = NULL;

        while (around->len > 0 && !parent) {
            const json_t *last = around->pdata[around->len - 1];

            if (json_integer_value(json_object_get(last, "depth")) < depth)
                parent = last;
            else
                g_ptr_array_remove_index(around, around->len - 1);
        }
        if (is_runners(section))
            continue;
        json_t *moved = json_copy(section);
        json_object_set_new(moved, "depth", json_integer(around->len));
        json_object_set_new(moved, "parent", json_string(bt_or(bt_json_text(parent, "name"), "")));
        json_array_append_new(own, moved);
        g_ptr_array_add(around, section);
    }
    if (json_array_size(own) > 0)
        json_object_set(record, "sections", own);
}

/* The listing overrides the log, which may be truncated. */
static void set_outcome(json_t *record, const BtGitlabJob *job)
{
    bool failed = bt_equal(bt_json_text(job->listed, "status"), "failed");
    json_t *duration = json_object_get(job->listed, "duration");

    if (!failed || json_integer_value(json_object_get(record, "exit_code")) == 0)
        json_object_set_new(record, "exit_code", json_integer(failed));
    if (!json_object_get(record, "total_seconds") && json_is_number(duration))
        json_object_set(record, "total_seconds", duration);
    json_object_del(record, "incomplete");
}

bool bt_gitlab_derive(const BtGitlab *gitlab, const BtGitlabTree *tree, const BtGitlabJob *job,
                      BtCollection *collection, json_t **record, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(BtReply) reply = get_log(gitlab, job, &failure);
    g_autoptr(BtInput) log =
        reply ? bt_input_from_spool(reply->where, reply->body, &failure) : NULL;

    *record = log ? bt_gitlab_log_read(log, &failure) : NULL;
    if (*record) {
        g_autofree char *machine = choose_machine(tree, job, collection);

        json_object_set_new(*record, "machine", json_string(machine));
        set_outcome(*record, job);
        prefer_own_sections(*record);
    } else if (!g_error_matches(failure, BT_ERROR, BT_ERROR_NOT_FOUND)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    return true;
}
