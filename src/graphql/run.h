/* The state of a query while it runs. Not for use outside this folder. */
#pragma once

#include "base/deadline.h"
#include "graphql/request.h"
#include "graphql/schema.h"

typedef struct {
    const BtGqlSchema *schema;
    const BtGqlRequest *request;
    const BtGqlDocument *document;
    const BtGqlOperation *operation;
    json_t *variables; /* as given or by default, and checked, but not yet coerced */
    int64_t budget;
    unsigned spend_calls;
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
    enum { CALLS_PER_CHECK = 64 };

    run->budget -= units;
    if (run->budget < 0 && !run->refusal)
        bt_fail(&run->refusal, BT_ERROR_LIMIT,
                "The query costs more than the limit of %d values and rows; ask for fewer rows or "
                "fields.",
                BT_GQL_MAX_COST);
    if (++run->spend_calls % CALLS_PER_CHECK == 0 && !run->refusal)
        bt_deadline_check(&run->refusal);
    return !run->refusal;
}
