#include "pages/readers.h"

#include "base/parallel.h"

enum { MAX_READERS = 4 };

struct BtReaders {
    GPtrArray *clones;
    GAsyncQueue *idle; /* the stores that no thread is using */
};

typedef struct {
    GAsyncQueue *idle;
    BtRead read;
    void *context;
    GError *error; /* atomic: the first one */
} Run;

BtReaders *bt_readers_new(BtStore *store, guint most)
{
    guint wanted = MIN(most, MIN(g_get_num_processors(), MAX_READERS));
    BtReaders *readers = g_new(BtReaders, 1);

    *readers = (BtReaders){g_ptr_array_new_with_free_func((GDestroyNotify)bt_store_close),
                           g_async_queue_new()};
    g_async_queue_push(readers->idle, store);
    for (BtStore *clone; readers->clones->len + 1 < wanted && (clone = bt_store_clone(store));) {
        g_ptr_array_add(readers->clones, clone);
        g_async_queue_push(readers->idle, clone);
    }
    return readers;
}

void bt_readers_free(BtReaders *readers)
{
    g_async_queue_unref(readers->idle);
    g_ptr_array_unref(readers->clones);
    g_free(readers);
}

static void read_one(void *data, guint index)
{
    Run *run = data;
    GError *error = NULL;

    if (g_atomic_pointer_get(&run->error))
        return;
    BtStore *store = g_async_queue_pop(run->idle);
    if (!run->read(run->context, store, index, &error) &&
        !g_atomic_pointer_compare_and_exchange(&run->error, NULL, error))
        g_error_free(error);
    g_async_queue_push(run->idle, store);
}

bool bt_readers_run(BtReaders *readers, guint count, BtRead read, void *context, GError **error)
{
    Run run = {readers->idle, read, context};

    bt_parallel(count, readers->clones->len + 1, read_one, &run);
    if (run.error)
        g_propagate_error(error, run.error);
    return !run.error;
}
