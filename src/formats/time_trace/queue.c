#include "formats/time_trace/queue.h"

#include "formats/time_trace/time_trace.h"

enum { AHEAD_PER_THREAD = 4, MOST_THREADS = 64 };

typedef struct {
    const char *path;
    GSList *passes; /* their paths */
    bool is_pass, done;
    BtInput *input;
    GError *failure;
} Item;

struct BtTraceQueue {
    Item *items;
    guint count, pushed, taken, threads;
    GThreadPool *pool;   /* NULL where no thread can be started */
    GAsyncQueue *parsed; /* items that are yet to be marked as done */
};

static void parse_item(void *data, void *context)
{
    BtTraceQueue *queue = context;
    Item *item = data;

    item->input = item->is_pass ? NULL : bt_input_open(item->path, &item->failure);
    if (item->input)
        bt_trace_parse_ahead(item->input, item->passes);
    g_async_queue_push(queue->parsed, item);
}

/* clang adds the kind of offloading and the target to the name: u-hip-amdgcn-amd-amdhsa-gfx90a. */
static void find_passes(BtTraceQueue *queue)
{
    g_autoptr(GRegex) target = g_regex_new(
        "-(?:cuda|hip|openmp|sycl|host)-\\w+-\\w+-[^/]*?(?=\\.json[^/]*$)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) by_path = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < queue->count; i++)
        g_hash_table_insert(by_path, (char *)queue->items[i].path, &queue->items[i]);
    for (guint i = 0; i < queue->count; i++) {
        Item *item = &queue->items[i];
        g_autofree char *path = g_regex_replace_literal(target, item->path, -1, 0, "", 0, NULL);
        Item *host = path ? g_hash_table_lookup(by_path, path) : NULL;

        item->is_pass = host && !g_str_equal(path, item->path);
        if (item->is_pass && g_hash_table_lookup(by_path, item->path) == item)
            host->passes = g_slist_prepend(host->passes, (char *)item->path);
    }
}

BtTraceQueue *bt_trace_queue_new(const GPtrArray *paths)
{
    BtTraceQueue *queue = g_new(BtTraceQueue, 1);
    guint threads = MIN(paths->len, MIN(g_get_num_processors(), MOST_THREADS));

    *queue = (BtTraceQueue){g_new0(Item, paths->len), paths->len, .threads = threads};
    queue->parsed = g_async_queue_new();
    for (guint i = 0; i < paths->len; i++)
        queue->items[i].path = paths->pdata[i];
    find_passes(queue);
    if (threads > 1)
        queue->pool = g_thread_pool_new(parse_item, queue, (int)threads, true, NULL);
    return queue;
}

BtInput *bt_trace_queue_next(BtTraceQueue *queue, GError **error)
{
    Item *item = &queue->items[queue->taken++];

    if (!queue->pool || g_thread_pool_get_num_threads(queue->pool) == 0)
        parse_item(item, queue);
    else
        while (queue->pushed < MIN(queue->count, queue->taken + queue->threads * AHEAD_PER_THREAD))
            g_thread_pool_push(queue->pool, &queue->items[queue->pushed++], NULL);
    while (!item->done)
        ((Item *)g_async_queue_pop(queue->parsed))->done = true;
    if (item->failure)
        g_propagate_error(error, item->failure);
    return item->input;
}

void bt_trace_queue_free(BtTraceQueue *queue)
{
    if (queue->pool)
        g_thread_pool_free(queue->pool, false, true);
    for (guint i = 0; i < queue->count; i++)
        g_slist_free(queue->items[i].passes);
    g_async_queue_unref(queue->parsed);
    g_free(queue->items);
    g_free(queue);
}
