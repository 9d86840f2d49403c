/* The site's one page. It needs no script, and every address in it is relative or a forge's. */
#pragma once

#include "pages/layers.h"

typedef struct {
    BtLayers *layers;
    char *slug;           /* its charts are SLUG.svg and SLUG.png, beside the page */
    GPtrArray *headlines; /* BtFindingRow, at most one for each commit */
} BtSiteJob;

/* `history_file` is the name of the site's copy of the history, or NULL. */
void bt_append_index(GString *out, const BtSiteJob *jobs, guint count, const char *history_file);
