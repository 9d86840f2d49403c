/* Going on past the inputs that are bad. */
#pragma once

#include "base/error.h"

/* Starts zeroed. A lone failure becomes the caller's error; several are each reported. */
typedef struct {
    GError *first;
    size_t count;
} BtFailures;

/* Takes `failure`, which may be NULL. */
void bt_failures_add(BtFailures *failures, GError *failure);
/* True if there were none. */
bool bt_failures_end(BtFailures *failures, GError **error);
