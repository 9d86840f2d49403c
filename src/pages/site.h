/* The static site: a chart for each job and group, as SVG and PNG, index.html and feed.xml. */
#pragma once

#include "store/store.h"

typedef struct {
    const char *project; /* NULL: all */
    const char *branch;  /* NULL: each project's default one */
    guint last;          /* how many of each job's newest commits are drawn */
    bool include_failed;
    const char *history_file; /* a file in the site that the page links to, or NULL */
} BtSiteOptions;

typedef struct BtSite BtSite;

/* `options` is lent until the site is freed. */
BtSite *bt_site_new(const BtSiteOptions *options);
void bt_site_free(BtSite *site);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtSite, bt_site_free)

/* Reads the store's jobs that have builds on the branch. The store is not needed afterwards. */
bool bt_site_add_store(BtSite *site, BtStore *store, GError **error);
guint bt_site_job_count(const BtSite *site);
/* Into a folder that exists, and that no other run is writing. Each file is replaced atomically,
 * and those of earlier runs that are no longer needed are removed. */
bool bt_site_write(const BtSite *site, const char *folder, GError **error);
