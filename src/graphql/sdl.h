/* Makes a schema from the schema definition language. */
#pragma once

#include "graphql/schema.h"

/* `sdl` must define the type Query. */
BtGqlSchema *bt_gql_schema_from_sdl(const char *sdl, GError **error);
