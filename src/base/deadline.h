/* Ends one thread's work early. Long loops and the database drivers check it. */
#pragma once

#include "base/error.h"

typedef struct BtDeadline {
    /* Called every millisecond or so of the work, until it sets `failure`, which the owner frees.
     */
    void (*review)(struct BtDeadline *deadline);
    GError *failure;
    gint64 next_review_us, waited_us; /* the latter in bt_deadline_wait */
} BtDeadline;

/* For the calling thread. NULL, as at first, is none. */
void bt_deadline_set(BtDeadline *deadline);
/* Once false it stays so. What was cut short is incomplete, and must be neither kept nor shown. */
bool bt_deadline_check(GError **error);
/* Waits a moment for `fd` to be readable. False, at once, if the thread has no deadline. */
bool bt_deadline_wait(int fd);
