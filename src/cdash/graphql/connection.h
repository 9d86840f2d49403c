/* Resolves the fields that lead to other rows: filtering, ordering and Relay paging. */
#pragma once

#include "graphql/resolver.h"

/* `call->data` is the BtCdashField. */
BtGqlResult bt_cdash_resolve_relation(BtGqlCall *call, const void *object);
/* Binds the connection and edge types of `type`, or PageInfo. */
void bt_cdash_bind_connection(BtGqlSchema *schema, const char *type);
void bt_cdash_bind_page_info(BtGqlSchema *schema);
/* `result`, unless a reader has failed. */
BtGqlResult bt_cdash_checked(BtGqlCall *call, BtGqlResult result);
