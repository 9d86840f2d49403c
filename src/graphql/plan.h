/* Collects fields and reads their arguments, once for each place in the response. */
#pragma once

#include "graphql/resolver.h"
#include "graphql/run.h"

typedef enum { BT_GQL_PLAIN, BT_GQL_AS_ID, BT_GQL_AS_INT32 } BtGqlIntegerForm;

/* All that is the same for every object at one place in the response. */
typedef struct BtGqlNode {
    BtGqlCall call;
    BtGqlResolver resolve;
    const struct BtGqlNode *parent; /* NULL at the root, which has no field */
    const BtGqlType *type;
    BtGqlIntegerForm integer_form;
    int depth, cost;
    const char *key;
    GPtrArray *selections; /* of BtGqlSelection: the fields merged under this key */
    GPtrArray *children;   /* of BtGqlNode; NULL until an object is met here */
} BtGqlNode;

void bt_gql_plan_children(BtGqlRun *run, BtGqlNode *node);
void bt_gql_node_clear(BtGqlNode *node);
