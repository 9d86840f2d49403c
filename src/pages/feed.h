/* The Atom feed of current regressions, of a static site and of a server. Its links are relative to
 * its own address, so they work wherever it is served. */
#pragma once

#include "store/builds.h"

#define BT_FEED_FILE "feed.xml"

/* A job's builds of one group. */
typedef struct {
    const BtJob *job;
    const char *label, *link;
    const GPtrArray *findings; /* BtFindingRow */
    int64_t newest_ms;
} BtFeedJob;

/* `jobs` holds BtFeedJob. `home` is the page of them all. `query` is the feed's own, with its '?',
 * or "". */
void bt_append_feed(GString *out, const GArray *jobs, const char *home, const char *query);
