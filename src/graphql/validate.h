/* The validation rules of the GraphQL specification. */
#pragma once

#include "graphql/schema.h"

/* Adds to `errors` (see bt_gql_errors_new) and returns false if the document is invalid or too
 * complex to check. In a valid document every name resolves, every operation has a root type,
 * fragments form no cycle, and selections nest at most BT_GQL_MAX_NESTING deep. */
bool bt_gql_validate(const BtGqlSchema *schema, const BtGqlDocument *document, GPtrArray *errors);
