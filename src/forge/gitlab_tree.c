/* Lists the jobs of a pipeline and of those below it, one generation at a time. */
#include "base/log.h"
#include "base/parallel.h"
#include "base/text.h"
#include "forge/gitlab.h"

enum { MOST_PIPELINES = 10000 };

/* The jobs, or the trigger jobs, of one pipeline. */
typedef struct {
    char *project_id, *pipeline_id, *trigger;
    bool of_triggers;
    json_t *items;
    GError *error;
} Listing;

typedef struct {
    const BtGitlab *gitlab;
    BtGitlabTree *tree;
    bool children;
    GPtrArray *listings; /* Listing; those before `done` have been taken in */
    guint done;
    GHashTable *seen; /* pipelines' ids */
} Walk;

static void free_listing(void *data)
{
    Listing *listing = data;

    g_free(listing->project_id);
    g_free(listing->pipeline_id);
    g_free(listing->trigger);
    json_decref(listing->items);
    g_clear_error(&listing->error);
    g_free(listing);
}

static void free_job(void *data)
{
    BtGitlabJob *job = data;

    json_decref(job->listed);
    g_free(job->id);
    g_free(job->project_id);
    g_free(job->pipeline_id);
    g_free(job->trigger);
    g_free(job);
}

static void plan(Walk *walk, const char *project_id, const char *pipeline_id, const char *trigger)
{
    if (!g_hash_table_add(walk->seen, g_strdup(pipeline_id)))
        return;
    for (int of_triggers = 0; of_triggers <= walk->children; of_triggers++) {
        Listing *listing = g_new(Listing, 1);
        *listing =
            (Listing){g_strdup(project_id), g_strdup(pipeline_id), g_strdup(trigger), of_triggers};
        g_ptr_array_add(walk->listings, listing);
    }
}

static void list_route(const BtGitlab *gitlab, Listing *listing, const char *route)
{
    g_autofree char *url =
        bt_gitlab_url(gitlab, listing->project_id, "pipelines/%s/%s", listing->pipeline_id, route);

    g_clear_error(&listing->error);
    listing->items = bt_gitlab_list(gitlab, url, 0, &listing->error);
}

static void fetch(void *context, guint index)
{
    const Walk *walk = context;
    Listing *listing = walk->listings->pdata[walk->done + index];

    list_route(walk->gitlab, listing,
               listing->of_triggers ? "bridges" : "jobs?include_retried=true");
    if (listing->of_triggers && g_error_matches(listing->error, BT_ERROR, BT_ERROR_NOT_FOUND))
        list_route(walk->gitlab, listing, "trigger_jobs"); /* its name from 19.2 on */
}

static bool is_unfinished(const json_t *thing)
{
    static const char *const states[] = {"created",
                                         "waiting_for_resource",
                                         "waiting_for_callback",
                                         "preparing",
                                         "pending",
                                         "running",
                                         "canceling",
                                         "scheduled",
                                         NULL};

    return g_strv_contains(states, bt_or(bt_json_text(thing, "status"), ""));
}

static void take_job(Walk *walk, const Listing *listing, json_t *listed)
{
    char *id = bt_json_id(listed, "id");

    if (!id)
        return;
    BtGitlabJob *job = g_new(BtGitlabJob, 1);
    *job = (BtGitlabJob){json_incref(listed), id, g_strdup(listing->project_id),
                         g_strdup(listing->pipeline_id), g_strdup(listing->trigger)};
    g_ptr_array_add(walk->tree->jobs, job);
    walk->tree->unfinished |= is_unfinished(listed) && !bt_equal(id, walk->gitlab->job_id);
}

static void take_trigger(Walk *walk, const json_t *trigger)
{
    const json_t *downstream = json_object_get(trigger, "downstream_pipeline");
    const char *name = bt_or(bt_json_text(trigger, "name"), "trigger");
    const char *own_project = walk->gitlab->project_id;
    g_autofree char *id = bt_json_id(downstream, "id");
    g_autofree char *project_id = bt_json_id(downstream, "project_id");

    if (project_id && !bt_equal(project_id, own_project) && !walk->gitlab->options->other_projects)
        return;
    walk->tree->unfinished |= is_unfinished(trigger) || is_unfinished(downstream);
    if (is_unfinished(downstream))
        g_ptr_array_add(walk->tree->running, g_strdup(name));
    if (id)
        plan(walk, bt_or(project_id, own_project), id, name);
}

static void take_error(Walk *walk, Listing *listing)
{
    bool denied = listing->error->code == BT_ERROR_DENIED;
    bool gone = listing->error->code == BT_ERROR_NOT_FOUND;
    GError **first = denied ? &walk->tree->denied : &walk->tree->failure;

    if (listing->trigger &&
        (gone || (denied && !bt_equal(listing->project_id, walk->gitlab->project_id))))
        bt_warn("the pipeline of '%s' is left out: %s", listing->trigger, listing->error->message);
    else if (!*first)
        *first = g_steal_pointer(&listing->error);
}

static void take(Walk *walk, Listing *listing)
{
    if (listing->error)
        take_error(walk, listing);
    for (size_t i = 0; i < json_array_size(listing->items); i++) {
        if (listing->of_triggers)
            take_trigger(walk, json_array_get(listing->items, i));
        else
            take_job(walk, listing, json_array_get(listing->items, i));
    }
}

BtGitlabTree *bt_gitlab_tree_list(const BtGitlab *gitlab, const char *pipeline_id, bool children)
{
    BtGitlabTree *tree = g_new0(BtGitlabTree, 1);
    g_autoptr(GPtrArray) listings = g_ptr_array_new_with_free_func(free_listing);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Walk walk = {gitlab, tree, children, listings, 0, seen};

    tree->jobs = g_ptr_array_new_with_free_func(free_job);
    tree->running = g_ptr_array_new_with_free_func(g_free);
    plan(&walk, gitlab->project_id, pipeline_id, NULL);
    while (walk.done < listings->len && g_hash_table_size(seen) <= MOST_PIPELINES) {
        guint end = listings->len;

        bt_parallel(end - walk.done, BT_FORGE_REQUESTS, fetch, &walk);
        while (walk.done < end)
            take(&walk, listings->pdata[walk.done++]);
    }
    if (walk.done < listings->len && !tree->failure)
        bt_fail(&tree->failure, BT_ERROR_LIMIT, "it has more than %d child pipelines",
                MOST_PIPELINES);
    return tree;
}

void bt_gitlab_tree_free(BtGitlabTree *tree)
{
    g_ptr_array_unref(tree->jobs);
    g_ptr_array_unref(tree->running);
    g_clear_error(&tree->denied);
    g_clear_error(&tree->failure);
    g_free(tree);
}

bool bt_gitlab_job_has_archive(const BtGitlabJob *job)
{
    /* Where the listing says nothing of artifacts, a request is the only way to find out. */
    return json_is_object(json_object_get(job->listed, "artifacts_file")) ||
           !json_object_get(job->listed, "artifacts");
}
