/* What the site shows of a job's builds of one group. */
#pragma once

#include "pages/advice.h"
#include "pages/health.h"
#include "pages/layers.h"
#include "store/job_state.h"

typedef struct {
    BtLayers *layers;
    const char *label;
    char *slug;                /* its charts are SLUG.*, beside the page */
    const GPtrArray *findings; /* BtFindingRow */
    const json_t *comparison;  /* from bt_compare_latest */
    const BtJobAdvice *advice;
    BtJobState state;
    BtJobHealth health;
} BtSiteJob;
