/* A benchmark's time is that of one iteration: no part of the build's time, and important by its
 * ratio, not by its seconds. So benchmarks are searched apart, scaled to weigh the same. */
#pragma once

#include "analysis/finding.h"
#include "model/job_history.h"

typedef struct BtBenchmarks BtBenchmarks;

/* Takes their values out of `history`, until it is freed. NULL if it has none. */
BtBenchmarks *bt_benchmarks_take(BtJobHistory *history);
void bt_benchmarks_free(BtBenchmarks *benchmarks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtBenchmarks, bt_benchmarks_free)

/* Lent. Its only steps are the benchmarks, as tests. */
BtJobHistory *bt_benchmarks_history(const BtBenchmarks *benchmarks);
/* Adds what was `found` in that history to `out`, in real seconds. */
void bt_benchmarks_add_findings(const BtBenchmarks *benchmarks, const BtFindings *found,
                                BtFindings *out);
