/* One build's evidence, by the keys of its commands. */
#pragma once

#include "store/evidence.h"

typedef struct {
    const BtEvidence *evidence; /* NULL if the build has none */
    BtEvidenceList *list;
    GHashTable *steps; /* a command's key to its step's id */
} BtBuildEvidence;

void bt_build_evidence_clear(BtBuildEvidence *loaded);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BtBuildEvidence, bt_build_evidence_clear)

/* `loaded` starts zeroed. */
bool bt_build_evidence_load(BtBuildEvidence *loaded, BtStore *store, const BtBuild *build,
                            GError **error);
/* NULL if there is none for that command, or nothing was loaded. */
const BtCommandEvidence *bt_build_evidence_find(const BtBuildEvidence *loaded, const char *key);
