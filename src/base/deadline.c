#include "base/deadline.h"

#include <poll.h>

enum { WAIT_MS = 5 };

static _Thread_local BtDeadline *current;

void bt_deadline_set(BtDeadline *deadline)
{
    current = deadline;
}

bool bt_deadline_check(GError **error)
{
    if (current && !current->failure && g_get_monotonic_time() >= current->next_review_us) {
        current->review(current);
        current->next_review_us = g_get_monotonic_time() + G_TIME_SPAN_MILLISECOND;
    }
    return !current || bt_check(current->failure, error);
}

bool bt_deadline_wait(int fd)
{
    gint64 start_us = g_get_monotonic_time();

    if (current) {
        poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, WAIT_MS);
        current->waited_us += g_get_monotonic_time() - start_us;
    }
    return current != NULL;
}
