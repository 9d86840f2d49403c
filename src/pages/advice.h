/* A job's advice: the rows of `advise` for its newest build that passed. */
#pragma once

#include "formats/json.h"
#include "views/stack.h"

typedef struct {
    int64_t build; /* 0 if none passed */
    json_t *rows;
    char *hint; /* why there are no rows, or what would give more; may be NULL */
} BtJobAdvice;

/* `advice` starts zeroed. */
bool bt_job_advice_load(BtJobAdvice *advice, BtStore *store, const BtStack *stack, GError **error);
void bt_job_advice_clear(BtJobAdvice *advice);

/* As HTML. */
void bt_append_job_advice(GString *out, const BtJobAdvice *advice);
