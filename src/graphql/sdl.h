/* Reads the schema definition language into a schema that is being built. */
#pragma once

#include "graphql/schema.h"

struct BtGqlSchema {
    BtGqlType *query;
    GPtrArray *types, *directives;
    /* Holds a type from its first mention; `types` holds it from its definition. */
    GHashTable *types_by_name;
    const GPtrArray *meta_fields; /* of BtGqlField */
    GPtrArray *memory, *arrays;
};

/* Returns false after adding one error to `errors`. */
bool bt_gql_sdl_read(BtGqlSchema *schema, const char *text, GPtrArray *errors);
/* Checks what can be known only when all has been read. */
bool bt_gql_sdl_check(const BtGqlSchema *schema, GError **error);
