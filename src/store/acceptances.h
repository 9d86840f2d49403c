/* Decisions that accept a regression. */
#pragma once

#include "model/decision.h"
#include "model/part.h"
#include "store/builds.h"

/* A copy for g_free, with its commit's full id and that commit's project. Fails unless exactly one
 * commit has the prefix, and some job has the site and name. */
BtDecision *bt_store_resolve_acceptance(BtStore *store, const BtDecision *given, GError **error);

/* Stores the trailers in the logs of a CTest update. Needs a write transaction. */
void bt_merge_update_trailers(BtStore *store, const BtBuild *build, const BtPart *part);
