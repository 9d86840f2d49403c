/* Reading builds' evidence back.
 *
 * Commands come by ascending `step`, with no `key`; a build may have evidence of a command that it
 * does not have yet. The builds of one list share their files, sets and compilers: an index means
 * the same path, set or compiler in each, and equal versions of a file are the same pointer. */
#pragma once

#include "store/builds.h"

typedef struct BtEvidenceList BtEvidenceList;

/* `builds` holds BtBuild, all of one job. */
BtEvidenceList *bt_store_load_evidence(BtStore *store, const GPtrArray *builds, GError **error);
/* That of the build at `index`; NULL if it has none, or is pruned. */
const BtEvidence *bt_evidence_list_get(const BtEvidenceList *list, guint index);
void bt_evidence_list_free(BtEvidenceList *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtEvidenceList, bt_evidence_list_free)
