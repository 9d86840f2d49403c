/* Runs GraphQL queries against resolvers, and writes the response as JSON. */
#pragma once

#include "graphql/request.h"
#include "graphql/schema.h"

/* Appends the response to `out`, and takes its cost from `*budget`, which a batch shares.
 * A request that is invalid or past a limit gets errors and no data. */
void bt_gql_execute(const BtGqlSchema *schema, const BtGqlRequest *request, int64_t *budget,
                    GString *out);
