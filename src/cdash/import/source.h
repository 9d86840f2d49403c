/* The connection to a CDash's GraphQL API, and what its schema has. */
#pragma once

#include "formats/json.h"

typedef struct BtCdashSource BtCdashSource;

/* `url` is CDash's own, or that of its index.php. `token` may be NULL. Reads the schema. */
BtCdashSource *bt_cdash_source_open(const char *url, const char *token, GError **error);
void bt_cdash_source_free(BtCdashSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtCdashSource, bt_cdash_source_free)

/* What an import would read and this CDash lacks, as "Build.targets, Test.output". NULL if nothing.
 */
char *bt_cdash_source_missing(const BtCdashSource *source);

bool bt_cdash_source_has(const BtCdashSource *source, const char *type, const char *field);

/* The answer's `data`. */
json_t *bt_cdash_source_query(BtCdashSource *source, const char *query, GError **error);
/* Its URL, fit for messages. */
const char *bt_cdash_source_url(const BtCdashSource *source);
/* Fails, saying that the reply is not from CDash. */
bool bt_cdash_source_fail_not_cdash(const BtCdashSource *source, GError **error);
