/* The web UI of the static site, in its folder app/, with the views that it reads as files.
 * web/src/site.ts is the other end. */
#pragma once

#include "pages/advice.h"
#include "pages/readers.h"

typedef struct BtApp BtApp;

/* `project` and `branch` are lent, and may be NULL. */
BtApp *bt_app_new(const char *project, const char *branch);
void bt_app_free(BtApp *app);

typedef struct {
    bool is_main_group;
    bool is_other_branch; /* than the site's, on which the job has no builds */
} BtAppHistoryKind;

/* Adds a job's builds of one group, with their BtFindingRow. Several threads may add at once, each
 * with its own clone of the store. */
bool bt_app_add_branch_history(BtApp *app, BtStore *store, const BtStack *stack,
                               BtAppHistoryKind kind, const GPtrArray *findings,
                               const BtJobAdvice *advice, GError **error);
/* Follows the last job of each store, and adds the older builds that fit into the site. `known` has
 * the BtLoadedBranch of those that were added. */
bool bt_app_end_store(BtApp *app, BtStore *store, BtReaders *readers, const GPtrArray *known,
                      GError **error);
/* Also removes the data that an earlier run left there. */
bool bt_app_write(const BtApp *app, const char *site_folder, GError **error);
