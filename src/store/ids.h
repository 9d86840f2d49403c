/* Finding, noting and deleting many rows by their ids. */
#pragma once

#include "base/digest.h"
#include "model/step.h"
#include "store/db.h"

/* A set of small ids: an array of bool. */
static inline GArray *bt_ids_new(void)
{
    return g_array_new(false, true, sizeof(bool));
}

static inline void bt_ids_add(GArray *ids, guint id)
{
    if (id >= ids->len)
        g_array_set_size(ids, id + 1);
    g_array_index(ids, bool, id) = true;
}

static inline bool bt_ids_have(const GArray *ids, int64_t id)
{
    return id >= 0 && id < ids->len && g_array_index(ids, bool, id);
}

/* Each key that the job's steps of this kind have had, to the step's id as a GINT_TO_POINTER. */
GHashTable *bt_ids_of_keys(BtDb *db, int64_t job_id, BtStepKind kind);

typedef void (*BtIdVisitor)(void *context, const BtDigest *digest, int32_t id);

/* Visits the job's rows of `table` that have one of `digests`, which point at BtDigest. Only those
 * are looked up, so the cost does not grow with the job's history. */
void bt_ids_find(BtDb *db, const char *table, int64_t job_id, const GPtrArray *digests,
                 BtIdVisitor visit, void *context);

/* `scope` is a table and a WHERE clause that takes `values`. Deletes its rows whose `column` is in
 * `ids`, an array of int64_t, which it sorts. */
void bt_ids_delete(BtDb *db, const char *scope, BtValues values, const char *column, GArray *ids);
