/* CDash's GraphQL read schema, answered from the store. */
#pragma once

#include "graphql/execute.h"
#include "store/store.h"

/* Built on the first call, and shared by all threads. */
const BtGqlService *bt_cdash_schema(void);

/* The context of one request. It keeps what the resolvers have loaded. */
typedef struct BtCdashContext BtCdashContext;

BtCdashContext *bt_cdash_context_new(BtStore *store);
void bt_cdash_context_free(BtCdashContext *context);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtCdashContext, bt_cdash_context_free)
