/* GLib's locks are futexes inside a library that is not instrumented, so ThreadSanitizer sees none
 * of the order that they give. The linker sends our calls through these functions, which state that
 * order and no more. A primitive that is missing here shows as a false report, never as silence. */
#include <glib.h>
#include <sanitizer/tsan_interface.h>

/* NOLINTBEGIN(*-reserved-identifier, bugprone-macro-parentheses): the linker's names */
#define WRAP(type, name, parameters)                                                               \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters

void AnnotateIgnoreWritesBegin(const char *file, int line);
void AnnotateIgnoreWritesEnd(const char *file, int line);

/* For a call in which GLib works on memory of its own, under a lock of its own. */
#define INSIDE_GLIB(statement)                                                                     \
    do {                                                                                           \
        AnnotateIgnoreWritesBegin(__FILE__, __LINE__);                                             \
        statement;                                                                                 \
        AnnotateIgnoreWritesEnd(__FILE__, __LINE__);                                               \
    } while (0)

/* GLib makes these at their first use and shares them by means that cannot be wrapped, so they are
 * made before there is a second thread. */
__attribute__((constructor)) static void use_lazy_globals(void)
{
    g_error_free(g_error_new_literal(G_FILE_ERROR, 0, g_get_tmp_dir()));
}

static void note_locked(GMutex *mutex)
{
    __tsan_mutex_pre_lock(mutex, 0);
    __tsan_mutex_post_lock(mutex, 0, 0);
}

static void note_unlocking(GMutex *mutex)
{
    __tsan_mutex_pre_unlock(mutex, 0);
    __tsan_mutex_post_unlock(mutex, 0);
}

WRAP(void, g_mutex_lock, (GMutex * mutex))
{
    __real_g_mutex_lock(mutex);
    note_locked(mutex);
}

WRAP(void, g_mutex_unlock, (GMutex * mutex))
{
    note_unlocking(mutex);
    __real_g_mutex_unlock(mutex);
}

WRAP(void, g_cond_wait, (GCond * cond, GMutex *mutex))
{
    note_unlocking(mutex);
    __real_g_cond_wait(cond, mutex);
    note_locked(mutex);
}

WRAP(gboolean, g_cond_wait_until, (GCond * cond, GMutex *mutex, gint64 deadline_us))
{
    note_unlocking(mutex);
    gboolean signalled = __real_g_cond_wait_until(cond, mutex, deadline_us);
    note_locked(mutex);
    return signalled;
}

/* A queue orders only the thread that gave an item and the one that took it. */
WRAP(void, g_async_queue_push, (GAsyncQueue * queue, void *item))
{
    __tsan_release(item);
    INSIDE_GLIB(__real_g_async_queue_push(queue, item));
}

WRAP(void, g_async_queue_push_front, (GAsyncQueue * queue, void *item))
{
    __tsan_release(item);
    INSIDE_GLIB(__real_g_async_queue_push_front(queue, item));
}

static void *take(void *(*pop)(GAsyncQueue *), GAsyncQueue *queue)
{
    void *item;

    INSIDE_GLIB(item = pop(queue));
    if (item)
        __tsan_acquire(item);
    return item;
}

WRAP(void *, g_async_queue_pop, (GAsyncQueue * queue))
{
    return take(__real_g_async_queue_pop, queue);
}

WRAP(void *, g_async_queue_try_pop, (GAsyncQueue * queue))
{
    return take(__real_g_async_queue_try_pop, queue);
}

/* A pool orders each item's work after its push, and before the pool is freed. */
typedef struct {
    GFunc function;
    void *data;
} PoolCall;

static void call_between(void *item, void *data)
{
    __tsan_acquire(data);

    PoolCall *call = data;
    call->function(item, call->data);
    __tsan_release(&call->data);
}

WRAP(GThreadPool *, g_thread_pool_new,
     (GFunc function, void *data, int threads, gboolean exclusive, GError **error))
{
    PoolCall *call = g_new(PoolCall, 1);
    GThreadPool *pool;

    *call = (PoolCall){function, data};
    INSIDE_GLIB(pool = __real_g_thread_pool_new(call_between, call, threads, exclusive, error));
    return pool;
}

/* The pool's memory is GLib's own, and its last thread frees it. */
__attribute__((no_sanitize("thread"), noinline)) static PoolCall *call_of(const GThreadPool *pool)
{
    return pool->user_data;
}

WRAP(gboolean, g_thread_pool_push, (GThreadPool * pool, void *item, GError **error))
{
    gboolean pushed;

    __tsan_release(call_of(pool));
    INSIDE_GLIB(pushed = __real_g_thread_pool_push(pool, item, error));
    return pushed;
}

WRAP(void, g_thread_pool_free, (GThreadPool * pool, gboolean at_once, gboolean waits))
{
    PoolCall *call = call_of(pool);

    INSIDE_GLIB(__real_g_thread_pool_free(pool, at_once, waits));
    __tsan_acquire(&call->data);
    g_free(call);
}

/* Datasets and their quarks are each behind one lock for the whole process. */
static GMutex dataset_lock;
#define WITH_DATASETS(statement)                                                                   \
    do {                                                                                           \
        __wrap_g_mutex_lock(&dataset_lock);                                                        \
        statement;                                                                                 \
        __wrap_g_mutex_unlock(&dataset_lock);                                                      \
    } while (0)

WRAP(GQuark, g_quark_from_string, (const char *text))
{
    GQuark quark;

    WITH_DATASETS(quark = __real_g_quark_from_string(text));
    return quark;
}

WRAP(GQuark, g_quark_try_string, (const char *text))
{
    GQuark quark;

    WITH_DATASETS(quark = __real_g_quark_try_string(text));
    return quark;
}

WRAP(void, g_dataset_id_set_data_full,
     (const void *owner, GQuark key, void *data, GDestroyNotify destroy))
{
    WITH_DATASETS(__real_g_dataset_id_set_data_full(owner, key, data, destroy));
}

WRAP(void *, g_dataset_id_get_data, (const void *owner, GQuark key))
{
    void *data;

    WITH_DATASETS(data = __real_g_dataset_id_get_data(owner, key));
    return data;
}

WRAP(void, g_dataset_destroy, (const void *owner))
{
    WITH_DATASETS(__real_g_dataset_destroy(owner));
}

typedef struct {
    GOnce *once;
    GThreadFunc function;
    void *argument;
} OnceCall;

/* g_once's quick path is an atomic load of `status` in our own code, which acquires this. */
static void *call_and_release(void *data)
{
    const OnceCall *call = data;
    void *result = call->function(call->argument);

    __tsan_release((void *)&call->once->status);
    return result;
}

WRAP(void *, g_once_impl, (GOnce * once, GThreadFunc function, void *argument))
{
    void *result =
        __real_g_once_impl(once, call_and_release, &(OnceCall){once, function, argument});

    __tsan_acquire((void *)&once->status);
    return result;
}

WRAP(gboolean, g_once_init_enter, (volatile void *location))
{
    gboolean first;

    INSIDE_GLIB(first = __real_g_once_init_enter(location));
    __tsan_acquire((void *)location);
    return first;
}

WRAP(void, g_once_init_leave, (volatile void *location, gsize result))
{
    __tsan_release((void *)location);
    INSIDE_GLIB(__real_g_once_init_leave(location, result));
}

/* Pango starts threads of its own, and its calls to GLib's locks are not wrapped. */
const char *__tsan_default_suppressions(void);
const char *__tsan_default_suppressions(void)
{
    return "race:libpango\nrace:libfontconfig.so\n";
}
/* NOLINTEND(*-reserved-identifier, bugprone-macro-parentheses) */
