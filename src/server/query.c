#include "server/query.h"

#include "base/deadline.h"
#include "base/limits.h"

#include <inttypes.h>
#include <time.h>

/* How much work makes a query longer: its thread's CPU time, and its waits for PostgreSQL. */
static const gint64 most_work_us[] = {
    [BT_QUERY_SHORT] = 5 * G_TIME_SPAN_MILLISECOND,
    [BT_QUERY_MEDIUM] = 100 * G_TIME_SPAN_MILLISECOND,
    [BT_QUERY_LONG] = G_MAXINT64,
};

/* A client that closes only its sending side looks gone too, and still gets a quick answer. */
#define GRACE_US (250 * G_TIME_SPAN_MILLISECOND)

struct BtQuery {
    BtDeadline deadline;
    BtPool *pool;
    const BtRequest *request;
    BtQueryLength length;
    gint64 arrived_us, due_us;
    gint64 earlier_work_us; /* from before it had its connection */
    bool is_measured;       /* it has a query's slot */
    bool starts_again;
};

static gint64 work_us(const BtQuery *query)
{
    struct timespec cpu = {0};

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
    return cpu.tv_sec * G_TIME_SPAN_SECOND + cpu.tv_nsec / 1000 + query->deadline.waited_us -
           query->earlier_work_us;
}

static void lengthen(BtQuery *query)
{
    BtPool *pool = query->pool;

    query->starts_again = !bt_pool_try_length(pool, query->length + 1);
    bt_pool_leave_length(pool, query->length++);
    if (query->starts_again)
        bt_fail(&query->deadline.failure, BT_ERROR_UNAVAILABLE, "the query must wait for a slot");
}

static void review(BtDeadline *deadline)
{
    BtQuery *query = (BtQuery *)deadline;
    gint64 now_us = g_get_monotonic_time();

    if (now_us > query->arrived_us + GRACE_US && bt_request_is_abandoned(query->request))
        bt_fail(&deadline->failure, BT_ERROR_USAGE, "the client has closed the connection");
    else if (now_us > query->due_us)
        bt_fail(&deadline->failure, BT_ERROR_LIMIT,
                "the request takes longer than the limit of %" PRId64 " s; ask for less",
                bt_limits.query_seconds);
    else if (query->is_measured && work_us(query) > most_work_us[query->length])
        lengthen(query);
}

static void start_time(BtQuery *query)
{
    query->due_us = g_get_monotonic_time() + bt_limits.query_seconds * G_TIME_SPAN_SECOND;
    query->earlier_work_us += work_us(query);
}

/* The pool bounds a wait. */
static void stop_time(BtQuery *query)
{
    query->due_us = G_MAXINT64;
    query->is_measured = false;
}

BtLease *bt_query_lease(BtQuery *query, BtStoreAccess access, GError **error)
{
    stop_time(query);

    BtLease *lease = bt_pool_lease(query->pool, access, query->request->waiting_since_us, error);
    start_time(query);
    query->is_measured = access == BT_STORE_READ;
    return lease;
}

static bool wait_to_start_again(BtQuery *query)
{
    GError *failure = NULL;

    g_clear_error(&query->deadline.failure);
    query->starts_again = false;
    stop_time(query);
    if (bt_pool_wait_for_length(query->pool, query->length, query->request->waiting_since_us,
                                &failure))
        return true;
    query->length = BT_QUERY_SHORT; /* it has no slot to give back */
    g_clear_error(&query->deadline.failure);
    query->deadline.failure = failure;
    return false;
}

bool bt_query_run(BtPool *pool, const BtRequest *request, BtResponse *response, BtQueryWork work,
                  void *context, GError **error)
{
    BtQuery query = {{review}, pool, request, .arrived_us = g_get_monotonic_time()};
    g_autoptr(GError) failure = NULL;

    bt_deadline_set(&query.deadline);
    do {
        g_clear_error(&failure);
        start_time(&query);
        work(&query, context, &failure);
        /* Even if the handler has not noticed, what it wrote may be incomplete. */
        if (query.deadline.failure) {
            bt_spool_truncate(response->body, 0);
            g_hash_table_remove_all(response->headers);
        }
    } while (query.starts_again && wait_to_start_again(&query));
    bt_deadline_set(NULL);
    bt_pool_leave_length(pool, query.length);

    g_autoptr(GError) ended = query.deadline.failure;
    return bt_check(ended, error) && bt_check(failure, error);
}
