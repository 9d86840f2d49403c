/* Named values from the command line or a URL's query, checked against one declaration. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct {
    const char *name;       /* a row with none ends the table */
    const char *value_name; /* for help; NULL makes it a switch */
    const char *help;
    const char *const *choices; /* NULL-terminated, or NULL for any text */
    bool repeats;
} BtParamSpec;

#define BT_CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct BtParams BtParams;

/* `prefix` is put before names in messages: "--" for flags, "" for a query. */
BtParams *bt_params_new(const char *prefix);
void bt_params_free(BtParams *params);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtParams, bt_params_free)

/* Makes the rows of `table`, which may be NULL and must outlive `params`, acceptable. */
void bt_params_declare(BtParams *params, const BtParamSpec *table);
/* Every declared BtParamSpec, in order. */
const GPtrArray *bt_params_specs(const BtParams *params);
/* The declaration of `name`, or a usage error that suggests another. */
const BtParamSpec *bt_params_find(const BtParams *params, const char *name, GError **error);
/* A switch takes NULL, or a word such as "true" or "0". */
bool bt_params_add(BtParams *params, const char *name, const char *value, GError **error);

/* NULL if it was not given, or given empty. */
const char *bt_params_get(const BtParams *params, const char *name);
/* NULL-terminated, and never NULL itself. */
const char *const *bt_params_get_all(const BtParams *params, const char *name);
bool bt_params_is_set(const BtParams *params, const char *name);
/* Whether it was given empty, which the other getters treat as not given. */
bool bt_params_is_empty(const BtParams *params, const char *name);
/* Leaves *out alone if it was not given. */
bool bt_params_get_int(const BtParams *params, const char *name, int64_t least, int64_t most,
                       int64_t *out, GError **error);
