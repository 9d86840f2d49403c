/* Where a view's result goes. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    /* Takes the next piece of the result. */
    bool (*write)(void *context, const void *bytes, size_t size, GError **error);
    void *context;
    const char *default_format;
    bool wants_hint;
    const char *media_type; /* set by the run */
    char *hint;             /* set by the run, for the caller to free: why rows are missing */
} BtViewOutput;

/* Carries the hint in a server's reply, percent-encoded. */
#define BT_HINT_HEADER "buildtrend-hint"
