/* What repeats in evidence, between commands and between builds, is kept once for each job and
 * known by an id. A set holds the ids of paths, so a file that changes changes no set. */
#pragma once

#include "base/digest.h"
#include "model/evidence.h"
#include "store/db.h"

/* Stored as numbers: add at the end. */
typedef enum {
    BT_ITEM_PATH,
    BT_ITEM_FILE,
    BT_ITEM_SET,
    BT_ITEM_COMPILER,
    BT_ITEM_KINDS
} BtItemKind;

typedef struct {
    BtDigest digest;
    BtItemKind kind;
    guint id; /* among the job's of that kind; 0 until it is stored */
    BtValue data;
} BtItem;

/* Items waiting to be stored. */
typedef struct BtItems BtItems;

BtItems *bt_items_new(void);
void bt_items_free(BtItems *items);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtItems, bt_items_free)

/* Each copies what it is given, and lends the same item for the same content. */
const BtItem *bt_items_add(BtItems *items, BtItemKind kind, const void *data, size_t size);
const BtItem *bt_items_add_file(BtItems *items, const BtInputFile *file);
const BtItem *bt_items_add_compiler(BtItems *items, const BtCompiler *compiler);
/* Gives ids to those added since the last call, and stores the new ones. The job must be locked. */
void bt_items_store(BtItems *items, BtDb *db, int64_t job_id);

/* Returns, by id, the items whose ids are in `wanted` (see bt_ids_add): each a BtInputFile, a
 * GBytes or a BtCompiler, which the array owns. Fails `db` if one is missing. */
GPtrArray *bt_items_read(BtDb *db, int64_t job_id, BtItemKind kind, const GArray *wanted);

void bt_evidence_fail_damaged(BtDb *db);
