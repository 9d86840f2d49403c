/* Tests across builds: only what a list of them shows, which is much cheaper than whole tests. */
#pragma once

#include "store/builds.h"

typedef struct {
    const char *key, *name, *details;
    int64_t step_id, output_blob;
    int64_t run; /* from 1, among the build's tests of this key */
    double seconds;
} BtTestResult;

/* As in store/steps.h. */
typedef bool (*BtTestResultVisitor)(void *context, const BtTestResult *result);

/* Both included. */
typedef struct {
    int64_t first, last;
} BtStepIds;

/* BtStepIds, ascending, that have each of the job's tests whose key or name has `text` in any
 * letter case, and few others. `text` NULL gives all. */
GArray *bt_store_find_test_ids(BtStore *store, int64_t job_id, const char *text, GError **error);

bool bt_store_each_test_result(BtStore *store, const BtBuild *build, BtTestStatus status,
                               BtStepIds ids, BtTestResultVisitor visit, void *context,
                               GError **error);

typedef struct {
    int64_t build_id, start_ms;
    char *commit;      /* the caller's to free; may be NULL */
    int64_t passed_ms; /* the start of the last build in which it passed, or BT_UNKNOWN */
} BtFirstFailure;

/* For a test that failed in `build`: the job's first build in which it failed since it last passed.
 * Only builds on `branch` count; `is_default` adds those that were on the default one or on none.
 */
bool bt_store_find_first_failure(BtStore *store, const BtBuild *build, int64_t step_id,
                                 const char *branch, bool is_default, BtFirstFailure *out,
                                 GError **error);
