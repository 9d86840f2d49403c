/* Turns variables and literals into the values that resolvers see. */
#pragma once

#include "graphql/run.h"

/* Returns a new reference to what resolvers see for `input`, or NULL if it is not valid. */
typedef json_t *(*BtGqlScalarReader)(json_t *input);

/* Fills run->variables, or adds to `errors`. */
bool bt_gql_read_variables(BtGqlRun *run, GPtrArray *errors);
json_t *bt_gql_coerce_arguments(BtGqlRun *run, const GPtrArray *declared,
                                const BtGqlArgument *given, GError **error);
