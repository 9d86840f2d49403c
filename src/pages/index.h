/* The site's one page. It needs no script, and every address in it is relative or a forge's. */
#pragma once

#include "pages/advice.h"
#include "pages/layers.h"
#include "pages/standing.h"
#include "store/job_state.h"

/* A job's builds of one group. */
typedef struct {
    BtLayers *layers;
    const char *label;
    char *slug;                /* its charts are SLUG.*, beside the page */
    const GPtrArray *findings; /* BtFindingRow */
    const json_t *comparison;  /* from bt_compare_latest */
    const BtJobAdvice *advice;
    BtJobState state;
    BtStanding standing;
} BtSiteJob;

/* `pipelines` is HTML. `history_file` is the name of the site's copy of the history, or NULL. */
void bt_append_index(GString *out, const BtSiteJob *jobs, guint count, const char *pipelines,
                     const char *history_file);
