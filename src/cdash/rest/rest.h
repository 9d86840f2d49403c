/* CDash's REST API, version 1, apart from HTTP. See docs/cdash-api.md. */
#pragma once

#include "base/spool.h"
#include "formats/json.h"
#include "store/store.h"

/* `query` maps names to the last value given for each. What CDash refuses with a status is a
 * GError; what it refuses with 200 is an object with an "error", or JSON's null for no body. */
typedef json_t *(*BtRestEndpoint)(BtStore *store, GHashTable *query, GError **error);

json_t *bt_rest_index(BtStore *store, GHashTable *query, GError **error);
json_t *bt_rest_build_summary(BtStore *store, GHashTable *query, GError **error);
json_t *bt_rest_previous_builds(BtStore *store, GHashTable *query, GError **error);
json_t *bt_rest_test_graph(BtStore *store, GHashTable *query, GError **error);

/* As CDash does, turns text in `answer` that looks like a number into one, except for revisions,
 * unless the query has `keeptext`. */
void bt_rest_write_json(GString *out, json_t *answer, GHashTable *query);

/* queryTests.php, whose answer is too large to hold, and so is written test by test. */
bool bt_rest_query_tests(BtStore *store, GHashTable *query, BtSpool *out, GError **error);
