/* A history has one record for each commit and job. The runs that it stands for used runners too,
 * so it keeps their times as `other_runs`. */
#pragma once

#include "formats/json.h"

/* Adds `loser` and its other runs to those of `winner`; both are valid records of our schema. Each
 * run is there once, whatever the order of merging. Returns whether `winner` changed. */
bool bt_other_runs_merge(json_t *winner, const json_t *loser);
