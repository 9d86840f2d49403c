/* What the parts of the executor share. Not for use outside this folder. */
#pragma once

#include "base/deadline.h"
#include "graphql/execute.h"

struct BtGqlService {
    BtGqlSchema *schema;
    GPtrArray *bindings;        /* what the fields' slots point to */
    GHashTable *scalar_readers; /* BtGqlType to BtGqlScalarReader * */
};

typedef struct {
    BtGqlResolver resolve;
    const void *data;
} BtGqlBinding;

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

typedef struct BtGqlRun {
    const BtGqlService *service;
    const BtGqlRequest *request;
    const BtGqlDocument *document;
    const BtGqlOperation *operation;
    json_t *variables; /* as given or by default, and checked, but not yet coerced */
    int64_t budget;
    unsigned spendings;
    GError *refusal; /* set once a limit is passed */
    GString *out, *scratch;
    GPtrArray *temporaries;
    json_t *errors;
    json_t *failure; /* from bt_gql_fail, until it is given its place */
    size_t path[BT_GQL_MAX_DEPTH * BT_GQL_MAX_NESTING]; /* the open lists' indexes */
    int open_lists;
} BtGqlRun;

/* Allocating takes far longer than writing a value, and the memory is held. */
enum { BT_GQL_ALLOCATION_COST = 200 };

static inline bool bt_gql_spend(BtGqlRun *run, int64_t units)
{
    enum { SPENDINGS_PER_CHECK = 64 };

    run->budget -= units;
    if (run->budget < 0 && !run->refusal)
        bt_fail(&run->refusal, BT_ERROR_LIMIT,
                "The query costs more than the limit of %d values and rows; ask for fewer rows or "
                "fields.",
                BT_GQL_MAX_COST);
    if (++run->spendings % SPENDINGS_PER_CHECK == 0 && !run->refusal)
        bt_deadline_check(&run->refusal);
    return !run->refusal;
}

/* Fills run->variables, or adds to `errors`. */
bool bt_gql_read_variables(BtGqlRun *run, GPtrArray *errors);
json_t *bt_gql_coerce_arguments(BtGqlRun *run, const GPtrArray *declared,
                                const BtGqlArgument *given, GError **error);

void bt_gql_plan_children(BtGqlRun *run, BtGqlNode *node);
void bt_gql_node_clear(BtGqlNode *node);

void bt_gql_bind_introspection(BtGqlService *service);
