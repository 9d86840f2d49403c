/* Collects failures, so that an import can continue after a bad input. */
#pragma once

#include "base/error.h"

/* Starts zeroed. A single failure becomes the caller's error; several are each reported. */
typedef struct {
    GError *first;
    size_t count;
} BtFailures;

/* Takes `failure`, which may be NULL. */
void bt_failures_add(BtFailures *failures, GError *failure);
/* True if there were none. */
bool bt_failures_end(BtFailures *failures, GError **error);
