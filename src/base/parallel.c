#include "base/parallel.h"

typedef struct {
    void (*work)(void *context, guint index);
    void *context;
    guint count;
    gint next; /* atomic */
} Job;

static void run(void *data, G_GNUC_UNUSED void *unused)
{
    Job *job = data;

    for (guint index; (index = (guint)g_atomic_int_add(&job->next, 1)) < job->count;)
        job->work(job->context, index);
}

void bt_parallel(guint count, guint threads, void (*work)(void *context, guint index),
                 void *context)
{
    Job job = {work, context, count};
    int others = (int)MIN(threads, count) - 1;
    GThreadPool *pool = others > 0 ? g_thread_pool_new(run, NULL, others, TRUE, NULL) : NULL;

    for (guint i = pool ? g_thread_pool_get_num_threads(pool) : 0; i > 0; i--)
        g_thread_pool_push(pool, &job, NULL);
    run(&job, NULL);
    if (pool)
        g_thread_pool_free(pool, FALSE, TRUE);
}
