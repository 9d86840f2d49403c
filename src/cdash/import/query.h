/* Queries a CDash for the fields that it has, page by page. */
#pragma once

#include "cdash/import/source.h"

/* A field, with the one that it is a field of. */
typedef struct BtCdashPath {
    const struct BtCdashPath *parent; /* NULL for a field of Query */
    const char *field;
    const char *arguments; /* as GraphQL; may be NULL */
} BtCdashPath;

/* `name: "text"`, for `arguments`. */
char *bt_cdash_argument(const char *name, const char *text);

/* The object at `path` with these fields. BT_ERROR_NOT_FOUND if it is null. */
json_t *bt_cdash_query_get(BtCdashSource *source, const BtCdashPath *path, const char *fields,
                           GError **error);

/* `node` is lent, and each connection in it has become an array of all its nodes. `total` counts
 * the nodes on all pages. */
typedef bool (*BtCdashVisit)(void *context, json_t *node, int64_t total, GError **error);
/* Visits the nodes of the connection at `path`: none, if this CDash lacks it. */
bool bt_cdash_query_each(BtCdashSource *source, const BtCdashPath *path, BtCdashVisit visit,
                         void *context, GError **error);
