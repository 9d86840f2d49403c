/* The names of the branches on which a forge builds the entries of a merge queue. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *target; /* the branch that it is to join; NULL for the default one */
    size_t target_size;
    long request;     /* the number of the pull or merge request */
    const char *base; /* the commit that it was put on top of, or NULL */
} BtQueueEntry;

/* Reads GitHub's "gh-readonly-queue/main/pr-41-SHA" and GitLab's "merge-requests/41/train", and
 * points into `branch`. False for any other branch, and for NULL. */
bool bt_queue_entry_parse(const char *branch, BtQueueEntry *entry);
