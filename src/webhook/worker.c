#include "webhook/worker.h"

#include "base/deadline.h"
#include "base/each.h"
#include "base/log.h"
#include "store/projects.h"
#include "webhook/send.h"
#include "webhook/stored.h"

/* All are in terms of the delay, for which a job must have had no write. */
enum { DEFAULT_DELAY_SECONDS = 60, ROUNDS_PER_DELAY = 6, MOST_DELAYS = 15, MOST_DOUBLINGS = 6 };
enum { LONGEST_DELAY_SECONDS = 3600, SHORTEST_ROUND_US = 20000 };

struct BtWebhookWorker {
    BtDeadline deadline; /* ends a search when the server stops */
    char *location, *holder;
    gint64 delay_us;
    GThread *thread;
    GAsyncQueue *stop;   /* has an item once the thread is to end */
    GHashTable *waiting; /* Waiting, by job id */
    char *last_failure;
};

/* A job that has been written to since its last search. */
typedef struct {
    int64_t job_id, writes;
    gint64 first_us, last_us;
} Waiting;

/* The work on one project. */
typedef struct {
    BtWebhookWorker *worker;
    BtStore *store;
    const char *project;
    BtWebhookLease lease;
    GHashTable *settled; /* a set of the ids of jobs */
} Work;

static bool is_stopping(const BtWebhookWorker *self)
{
    return g_async_queue_length(self->stop) > 0;
}

static void review(BtDeadline *deadline)
{
    if (is_stopping((BtWebhookWorker *)deadline))
        bt_fail(&deadline->failure, BT_ERROR_DENIED, "the server is stopping");
}

/* Each step may wait for locks for as long as a request. */
static BtStore *store_of(const Work *work)
{
    bt_store_begin_request(work->store, g_get_monotonic_time());
    return work->store;
}

/* A job that cannot be searched must not hold up the others, nor be tried in every round. */
static bool search_job(const Work *work, BtUnreported *unreported, const BtJob *job, GError **error)
{
    g_autoptr(GError) failure = NULL;

    bt_deadline_set(&work->worker->deadline);
    bool ok = bt_unreported_add_job(unreported, store_of(work), job, &failure);
    bt_deadline_set(NULL);
    bt_store_clear_failure(work->store);
    if (ok || failure->code == BT_ERROR_DENIED || failure->code == BT_ERROR_UNAVAILABLE)
        return bt_check(failure, error);
    bt_warn("webhook of '%s': %s / %s: %s", job->project, job->site, job->name, failure->message);
    return true;
}

static bool search(const Work *work, GError **error)
{
    /* Both are read under the lease, since another server may just have done this. */
    g_autoptr(GPtrArray) jobs = bt_store_find_unsearched_jobs(store_of(work), error);
    g_autoptr(GPtrArray) earlier =
        jobs ? bt_store_find_messages(work->store, work->lease.project_id, false, error) : NULL;
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    g_autoptr(GPtrArray) searched = g_ptr_array_new();

    if (!earlier)
        return false;
    g_auto(BtUnreported) unreported = bt_unreported_begin(bt_messages_findings(earlier), false);
    BT_EACH_POINTER (BtJob, it, jobs) {
        if (it->project_id != work->lease.project_id ||
            !g_hash_table_contains(work->settled, &it->id))
            continue;
        g_autoptr(GPtrArray) named =
            bt_store_find_jobs(store_of(work), &(BtBuildFilter){.job_id = it->id}, error);
        if (!named || (named->len && !search_job(work, &unreported, named->pdata[0], error)) ||
            !bt_store_add_search(store_of(work), work->lease, &(BtWebhookSearch){none, none},
                                 error))
            return false;
        g_ptr_array_add(searched, it);
    }
    g_autoptr(GPtrArray) messages = bt_unreported_messages(&unreported);
    return bt_store_add_search(store_of(work), work->lease, &(BtWebhookSearch){searched, messages},
                               error);
}

/* Once any message is due, all pending ones are tried, oldest first, so that none is overtaken. */
static bool deliver(const Work *work, GError **error)
{
    int64_t project_id = work->lease.project_id;
    g_autoptr(BtWebhook) webhook = bt_store_load_webhook(store_of(work), project_id, error);
    g_autoptr(GPtrArray) due =
        webhook ? bt_store_find_messages(work->store, project_id, true, error) : NULL;

    if (!due || due->len == 0)
        return due != NULL;

    g_autoptr(GPtrArray) all = bt_store_find_messages(work->store, project_id, false, error);
    bool answers = true;
    int64_t due_ms = 0;

    for (guint i = 0; all && i < all->len && !is_stopping(work->worker); i++) {
        BtMessage *message = all->pdata[i];

        if (message->state != BT_MESSAGE_PENDING)
            continue;
        /* Those after one that met an outage wait as long as it does. */
        if (answers) {
            answers = bt_webhook_attempt(webhook, work->project, message);
            due_ms = message->tried_ms +
                     (work->worker->delay_us / 1000 << MIN(message->attempts - 1, MOST_DOUBLINGS));
        }
        message->due_ms = due_ms;
        if (!bt_store_update_message(store_of(work), work->lease, message, error))
            return false;
    }
    return all != NULL;
}

/* A failure is logged once, however many rounds it lasts. Losing a lease is not a failure. */
static void report(BtWebhookWorker *self, const GError *error)
{
    if (!error || error->code == BT_ERROR_DENIED || bt_equal(error->message, self->last_failure))
        return;
    bt_warn("webhooks: %s", error->message);
    g_free(self->last_failure);
    self->last_failure = g_strdup(error->message);
}

static void work_on(const Work *work, bool searches)
{
    g_autoptr(GError) error = NULL;

    if (bt_store_take_lease(store_of(work), work->lease, &error)) {
        if (!searches || search(work, &error))
            deliver(work, &error);
        bt_store_end_lease(store_of(work), work->lease, error ? NULL : &error);
    }
    report(work->worker, error);
}

/* Leaves in `jobs` those that have had no write for the delay, or have waited for many. */
static void keep_settled(BtWebhookWorker *self, GPtrArray *jobs)
{
    g_autoptr(GHashTable) before = self->waiting;
    gint64 now_us = g_get_monotonic_time();

    self->waiting = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (guint i = jobs->len; i-- > 0;) {
        const BtJob *job = jobs->pdata[i];
        const Waiting *was = before ? g_hash_table_lookup(before, &job->id) : NULL;
        Waiting it = {job->id, job->writes, was ? was->first_us : now_us,
                      was && was->writes == job->writes ? was->last_us : now_us};

        if (now_us - it.last_us >= self->delay_us ||
            now_us - it.first_us >= MOST_DELAYS * self->delay_us)
            continue;
        Waiting *kept = g_new(Waiting, 1);
        *kept = it;
        g_hash_table_add(self->waiting, kept);
        g_ptr_array_remove_index(jobs, i);
    }
}

static bool has_project(const GPtrArray *jobs, int64_t project_id)
{
    BT_EACH_POINTER (const BtJob, job, jobs) {
        if (job->project_id == project_id)
            return true;
    }
    return false;
}

/* With nothing to do, it reads twice and writes nothing. */
static bool run_round(BtWebhookWorker *self, GError **error)
{
    g_autoptr(BtStore) store =
        bt_store_open_for_request(self->location, g_get_monotonic_time(), error);
    g_autoptr(GPtrArray) jobs = store ? bt_store_find_unsearched_jobs(store, error) : NULL;
    g_autoptr(GPtrArray) due = jobs ? bt_store_find_due_projects(store, error) : NULL;
    g_autoptr(GHashTable) settled = g_hash_table_new(g_int64_hash, g_int64_equal);

    if (!due)
        return false;
    keep_settled(self, jobs);
    if (jobs->len == 0 && due->len == 0)
        return true;
    BT_EACH_POINTER (BtJob, job, jobs)
        g_hash_table_add(settled, &job->id);

    g_autoptr(GPtrArray) projects = bt_store_find_projects(store, NULL, error);
    for (guint i = 0; projects && i < projects->len && !is_stopping(self); i++) {
        const BtProject *it = projects->pdata[i];
        bool searches = has_project(jobs, it->id);

        if (searches || has_project(due, it->id))
            work_on(&(Work){self, store, it->name, {it->id, self->holder}, settled}, searches);
    }
    return projects != NULL;
}

static void *run(void *data)
{
    BtWebhookWorker *self = data;
    guint64 round_us = (guint64)MAX(self->delay_us / ROUNDS_PER_DELAY, SHORTEST_ROUND_US);

    while (!g_async_queue_timeout_pop(self->stop, round_us)) {
        g_autoptr(GError) error = NULL;

        run_round(self, &error);
        report(self, error);
    }
    return NULL;
}

BtWebhookWorker *bt_webhook_worker_start(const char *location, GError **error)
{
    const char *stated = bt_nonempty(g_getenv("BUILDTREND_WEBHOOK_DELAY"));
    double seconds = DEFAULT_DELAY_SECONDS;

    if (stated &&
        !(bt_parse_double(stated, &seconds) && seconds >= 0 && seconds <= LONGEST_DELAY_SECONDS)) {
        bt_fail(error, BT_ERROR_USAGE, "BUILDTREND_WEBHOOK_DELAY takes 0 to %d seconds",
                LONGEST_DELAY_SECONDS);
        return NULL;
    }
    BtWebhookWorker *self = g_new(BtWebhookWorker, 1);
    *self = (BtWebhookWorker){.deadline = {review},
                              .location = g_strdup(location),
                              .holder = g_uuid_string_random(),
                              .delay_us = (gint64)(seconds * G_USEC_PER_SEC),
                              .stop = g_async_queue_new()};
    self->thread = g_thread_new("webhooks", run, self);
    return self;
}

void bt_webhook_worker_stop(BtWebhookWorker *worker)
{
    g_async_queue_push(worker->stop, worker);
    g_thread_join(worker->thread);
    g_async_queue_unref(worker->stop);
    g_clear_pointer(&worker->waiting, g_hash_table_unref);
    g_clear_error(&worker->deadline.failure);
    g_free(worker->last_failure);
    g_free(worker->location);
    g_free(worker->holder);
    g_free(worker);
}
