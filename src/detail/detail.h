/* The detail file, beside a history: the packs of recent builds, and the findings that came from
 * earlier ones. docs/schema.md describes the bytes. */
#pragma once

#include "formats/pack.h"
#include "history/history.h"

#include <sys/stat.h>

/* Its name in a site, and beside a history.jsonl. */
#define BT_DETAIL_FILE "history.detail"
#define BT_DETAIL_NAME "buildtrend-detail"

typedef struct {
    BtTimings *record;
    int64_t steps, compiled;
    int64_t offset; /* of its bytes in the spool */
    size_t size;
} BtDetailPack;

typedef struct {
    char *site, *name;
    GPtrArray *packs; /* BtDetailPack, oldest first */
    /* Packs up to this time have been pruned, so another copy cannot bring one back. */
    int64_t pruned_ms;
    int64_t settled_ms; /* up to this time, `findings` replace the packs */
    json_t *findings;
} BtDetailJob;

typedef struct {
    GPtrArray *jobs; /* BtDetailJob, by site and name */
    BtSpool *bytes;
    bool changed;
    struct stat file; /* as it was last read or written */
    GError *refusal;  /* of that file */
} BtDetail;

BtDetail *bt_detail_new(void);
void bt_detail_free(BtDetail *detail);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtDetail, bt_detail_free)

/* The path of the detail file that belongs to a history. */
char *bt_detail_path(const char *history_path);
bool bt_detail_recognises(const BtInput *input);
/* NULL if it has nothing of that job. */
BtDetailJob *bt_detail_find_job(const BtDetail *detail, const char *site, const char *name);

/* Adds those of the JSON array that the job lacks, and tells whether there were any. */
bool bt_detail_add_findings(BtDetailJob *job, const json_t *findings);

/* Both also merge each pack's record into the history. A job has one pack for each commit, the
 * latest. */
bool bt_detail_add_pack(BtDetail *detail, BtHistory *history, const BtPack *pack, GError **error);
/* A pack, or another detail file. Of a damaged one, what comes before the damage is merged. */
bool bt_detail_merge_input(BtDetail *detail, BtHistory *history, BtInput *input, GError **error);

/* Stores one of its packs. `project` may be NULL. */
bool bt_detail_store_pack(const BtDetail *detail, const BtDetailPack *pack, const char *project,
                          BtSink *sink, int64_t *build_id, GError **error);
