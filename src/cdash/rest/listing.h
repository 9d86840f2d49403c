/* What index.php and queryTests.php share: the project, the days, the filter and the builds. */
#pragma once

#include "cdash/rest/filter.h"

typedef struct {
    BtCdashBuilds *builds;
    BtFilter *filter;
    json_t *answer;       /* has the fields that both give */
    BtCdashBuild *parent; /* the one that `parentid` names */
    GPtrArray *found;     /* BtCdashBuild at the top level, by id, that have yet to pass `filter` */
    GHashTable *site_ids;
    int64_t limit; /* 0 for none */
    bool future;   /* the first day has not begun */
} BtListing;

/* `query` must have a project. If that does not exist, gives BT_ERROR_NOT_FOUND, and leaves
 * `answer` NULL. Clear `listing` in any case. */
bool bt_listing_open(BtListing *listing, BtStore *store, GHashTable *query, BtRestList list,
                     GError **error);
void bt_listing_clear(BtListing *listing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BtListing, bt_listing_clear)

json_int_t bt_listing_site_id(const BtListing *listing, const BtCdashBuild *build);
/* The answer to a query that names no project. */
json_t *bt_listing_without_project(void);
