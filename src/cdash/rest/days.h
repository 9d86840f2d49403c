/* Testing days, which start at a project's nightly time. A day is counted from 1970-01-01. */
#pragma once

#include "base/timestamp.h"

typedef struct {
    GTimeZone *zone;
    int hour, minute, second;
} BtNightly;

/* "HH:MM[:SS]", then perhaps a zone: "EST", "+01:00", "America/Denver". The caller owns `zone`. */
bool bt_nightly_parse(const char *text, BtNightly *out, GError **error);
int64_t bt_nightly_start_ms(const BtNightly *nightly, int64_t day);
int64_t bt_nightly_day_of(const BtNightly *nightly, int64_t ms);
