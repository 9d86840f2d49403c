/* Splits tests into parts that take about as long as each other. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The lists are CTest's properties. They end with NULL, and may be NULL. */
typedef struct {
    const char *name;
    double seconds;   /* NAN if that is not known; it then counts as a typical test */
    guint processors; /* at least 1 */
    bool serial;      /* RUN_SERIAL */
    bool skipped;     /* it is expected not to run, so it costs nothing */
    char **depends, **requires_fixtures,
        **provides_fixtures; /* the last are set up or cleaned up */
    guint part;              /* the result, from 1 */
} BtShardTest;

/* An empty array of BtShardTest, which frees their lists. */
GArray *bt_shard_tests_new(void);

/* Sets each test's part, and sorts them by part and name. Names must differ; their order has no
 * effect. `jobs` is what each part's `ctest -j` is given, or 0 if that is not known.
 *
 * Tests that depend on each other share a part. CTest adds a fixture's setup and cleanup to each
 * part that requires it, so they are counted in all of those and listed in one. */
void bt_shard(GArray *tests, guint parts, guint jobs);
