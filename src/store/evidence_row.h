/* One build's evidence, in the ids of its job's steps and items. It is stored as one row: varints,
 * most of them differences from the one before, compressed with zstd. */
#pragma once

#include "store/evidence_items.h"

typedef struct {
    guint path, version; /* ids of a BT_ITEM_PATH and a BT_ITEM_FILE */
} BtFileVersion;

typedef struct {
    GArray *commands; /* BtCommandEvidence by ascending step, with ids as `set` and `compiler` */
    GArray *files;    /* BtFileVersion by ascending path */
} BtEvidenceRow;

void bt_evidence_row_clear(BtEvidenceRow *row);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BtEvidenceRow, bt_evidence_row_clear)

/* Replaces the build's existing row, if any. */
void bt_evidence_row_save(BtDb *db, int64_t build_id, const BtEvidenceRow *row);
/* Both arrays are NULL if the build has none. */
BtEvidenceRow bt_evidence_row_read(BtDb *db, int64_t build_id);

/* The ids that rows refer to, as sets of store/ids.h. */
typedef struct {
    GArray *steps, *items[BT_ITEM_KINDS];
} BtEvidenceUses;

BtEvidenceUses bt_evidence_uses_new(void);
void bt_evidence_uses_clear(BtEvidenceUses *uses);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BtEvidenceUses, bt_evidence_uses_clear)

void bt_evidence_uses_add(BtEvidenceUses *uses, const BtEvidenceRow *row);
