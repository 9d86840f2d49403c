#include "base/parallel.h"

typedef struct {
    void (*work)(void *context, guint index);
    void *context;
    guint count;
    int next; /* atomic */
} Crew;

static void *work_until_done(void *data)
{
    Crew *crew = data;

    for (guint index; (index = (guint)g_atomic_int_add(&crew->next, 1)) < crew->count;)
        crew->work(crew->context, index);
    return NULL;
}

void bt_parallel(guint count, guint threads, void (*work)(void *context, guint index),
                 void *context)
{
    Crew crew = {work, context, count};
    g_autoptr(GPtrArray) started = g_ptr_array_new();

    for (guint i = 1; i < MIN(threads, count); i++) {
        GThread *thread = g_thread_try_new("worker", work_until_done, &crew, NULL);
        if (thread)
            g_ptr_array_add(started, thread);
    }
    work_until_done(&crew);
    for (guint i = 0; i < started->len; i++)
        g_thread_join(started->pdata[i]);
}
