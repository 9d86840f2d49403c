/* With the annotations, ThreadSanitizer must accept right uses of GLib and still report wrong ones.
 * In each case two threads, numbered 0 and 1, touch `shared`. */
#include <glib.h>
#include <stdbool.h>

static volatile int shared;
static GMutex locks[2];
static GCond changed;
static GAsyncQueue *queue;
static int items[2], turn;

static void add_under(GMutex *lock)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(lock);

    shared++;
}

static void same_lock(int thread G_GNUC_UNUSED)
{
    add_under(&locks[0]);
}

static void different_locks(int thread)
{
    add_under(&locks[thread]);
}

static void after_unlocking(int thread)
{
    if (thread == 0)
        add_under(&locks[0]);
    shared++;
}

static void condition(int thread)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&locks[0]);

    shared++;
    g_cond_signal(&changed);
    while (thread == 1 && shared < 2)
        g_cond_wait(&changed, &locks[0]);
}

static void before_handing_over(int thread)
{
    if (thread == 1)
        g_async_queue_pop(queue);
    shared++;
    g_async_queue_push(queue, &items[thread]);
}

static void after_handing_over(int thread)
{
    if (thread == 1)
        g_async_queue_pop(queue);
    g_async_queue_push(queue, &items[thread]);
    shared++;
}

static void *set_shared(void *unused G_GNUC_UNUSED)
{
    shared = 2;
    return NULL;
}

static void read_after_once(int thread G_GNUC_UNUSED)
{
    static GOnce once = G_ONCE_INIT;

    g_once(&once, set_shared, NULL);
    g_assert_cmpint(shared, >=, 2);
}

static void write_after_once(int thread)
{
    read_after_once(thread);
    shared++;
}

static const struct race_case {
    const char *path;
    void (*work)(int thread);
    bool races;
} cases[] = {
    {"/mutex/same", same_lock, false},
    {"/mutex/different", different_locks, true},
    {"/mutex/after-unlocking", after_unlocking, true},
    {"/condition", condition, false},
    {"/queue/before-handing-over", before_handing_over, false},
    {"/queue/after-handing-over", after_handing_over, true},
    {"/once/read", read_after_once, false},
    {"/once/write", write_after_once, true},
};

/* Goes after thread 0. A relaxed atomic makes that so without telling the sanitizer. */
static void *run_second(void *data)
{
    while (!__atomic_load_n(&turn, __ATOMIC_RELAXED))
        g_thread_yield();
    ((const struct race_case *)data)->work(1);
    return NULL;
}

static void check(const void *data)
{
    const struct race_case *c = data;

    if (g_test_subprocess()) {
        queue = g_async_queue_new();
        GThread *second = g_thread_new("second", run_second, (void *)c);
        c->work(0);
        __atomic_store_n(&turn, 1, __ATOMIC_RELAXED);
        g_thread_join(second);
        return;
    }
    g_test_trap_subprocess(NULL, 0, 0);
    if (c->races)
        g_test_trap_assert_stderr("*ThreadSanitizer: data race*global 'shared'*");
    else
        g_test_trap_assert_passed();
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, &cases[i], check);
    return g_test_run();
}
