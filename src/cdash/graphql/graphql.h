/* CDash's GraphQL read schema, answered from the store. */
#pragma once

#include "cdash/graphql/context.h"
#include "graphql/execute.h"

/* Built on the first call, and shared by all threads. */
const BtGqlSchema *bt_cdash_schema(void);
