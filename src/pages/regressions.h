/* What the site tells of the changes that were found: the list on its page, and the Atom feed. */
#pragma once

#include "pages/index.h"
#include "views/changes/findings.h"

#define BT_FEED_FILE "feed.xml"

/* The one of the BtFindingRow that speaks for each commit or climb, which is lent. A current
 * regression goes before other changes, then the build's own before its steps', then the largest.
 */
GPtrArray *bt_headlines(const GPtrArray *findings);

/* An HTML section, newest first; nothing if there are none. */
void bt_append_regressions(GString *out, const BtSiteJob *jobs, guint count);
void bt_append_feed(GString *out, const BtSiteJob *jobs, guint count);
