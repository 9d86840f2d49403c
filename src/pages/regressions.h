/* What the site tells of the changes that were found: the list on its page, and the Atom feed. */
#pragma once

#include "pages/index.h"
#include "views/changes/findings.h"

#define BT_FEED_FILE "feed.xml"

/* An HTML section, newest first; nothing if there are none. */
void bt_append_regressions(GString *out, const BtSiteJob *jobs, guint count);
void bt_append_feed(GString *out, const BtSiteJob *jobs, guint count);
