/* Asks a CDash's GraphQL API for those fields that it has, page by page. */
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

/* A field, with the one that it is a field of. */
typedef struct BtCdashPath {
    const struct BtCdashPath *parent; /* NULL for a field of Query */
    const char *field;
    const char *arguments; /* as GraphQL; may be NULL */
} BtCdashPath;

/* `name: "text"`, for `arguments`. */
char *bt_cdash_argument(const char *name, const char *text);

/* The object at `path` with these fields. BT_ERROR_NOT_FOUND if it is null. */
json_t *bt_cdash_source_get(BtCdashSource *source, const BtCdashPath *path, const char *fields,
                            GError **error);

/* `node` is lent, and each connection in it has become an array of all its nodes. `total` counts
 * the nodes on all pages. */
typedef bool (*BtCdashVisit)(void *context, json_t *node, int64_t total, GError **error);
/* Visits the nodes of the connection at `path`: none, if this CDash lacks it. */
bool bt_cdash_source_each(BtCdashSource *source, const BtCdashPath *path, BtCdashVisit visit,
                          void *context, GError **error);
