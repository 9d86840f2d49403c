/* What a build's evidence says of the build as a whole. It stays when the build is pruned. */
#pragma once

#include "base/text.h"
#include "store/builds.h"

#define BT_MACHINE_UNKNOWN                                                                         \
    ((BtMachine){.cores = BT_UNKNOWN, .job_slots = BT_UNKNOWN, .memory = BT_UNKNOWN})

/* How a compiler is shown. */
static inline const char *bt_compiler_text(const BtCompiler *compiler)
{
    return bt_or(bt_nonempty(compiler->version), compiler->name);
}

typedef struct {
    int64_t build_id;
    int64_t cache_hits, cache_misses; /* both unknown if no command went through a cache */
    const char *compiler;             /* that of the most commands; may be NULL */
    BtMachine machine;
} BtEvidenceSummary;

/* NAN if no command went through a cache. */
static inline double bt_cache_hit_rate(const BtEvidenceSummary *it)
{
    return bt_known(it->cache_hits)
               ? (double)it->cache_hits / (double)(it->cache_hits + it->cache_misses)
               : NAN;
}

/* A pointer to a build's id to its BtEvidenceSummary, for each of `builds` (BtBuild) that has one.
 */
GHashTable *bt_store_find_evidence_summaries(BtStore *store, const GPtrArray *builds,
                                             GError **error);

/* What is stored of the machine stays; the rest is replaced. */
void bt_evidence_summary_save(BtStore *store, const BtEvidenceSummary *summary);
