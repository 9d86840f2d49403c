#include "base/parallel.h"

typedef struct {
    void (*work)(void *context, guint index);
    void *context;
} Job;

/* A pool takes no NULL, so its items count from 1. */
static void run(void *item, void *data)
{
    const Job *job = data;

    job->work(job->context, GPOINTER_TO_UINT(item) - 1);
}

void bt_parallel(guint count, guint threads, void (*work)(void *context, guint index),
                 void *context)
{
    Job job = {work, context};
    int size = (int)MIN(threads, count);
    GThreadPool *pool = size > 1 ? g_thread_pool_new(run, &job, size, TRUE, NULL) : NULL;

    for (guint i = 0; i < count; i++) {
        if (pool && g_thread_pool_get_num_threads(pool) > 0)
            g_thread_pool_push(pool, GUINT_TO_POINTER(i + 1), NULL);
        else
            work(context, i);
    }
    if (pool)
        g_thread_pool_free(pool, FALSE, TRUE);
}
