/* CDash's pages, and the web UI's pages that replace them. See docs/cdash.md. */
#pragma once

#include "store/store.h"

/* The end of `path` that names one of CDash's pages, such as "builds/7/tests", or NULL. */
const char *bt_cdash_page_in(const char *path);

/* Appends "&name=value" for each pair, in the order of their names. */
void bt_cdash_append_query(GString *out, GHashTable *query);

/* The fragment of the web UI's address for that page, such as "#/build?build=7&tab=tests". Each
 * parameter of `query`, which is consumed, is either applied or passed on as `ignored`. */
char *bt_cdash_page_link(BtStore *store, const char *name, GHashTable *query, GError **error);
