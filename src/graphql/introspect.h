/* The fields __schema and __type, by which a schema describes itself. */
#pragma once

#include "graphql/schema.h"

void bt_gql_bind_introspection(BtGqlSchema *schema);
