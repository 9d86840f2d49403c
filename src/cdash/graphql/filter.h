/* The `filters` argument, compiled. */
#pragma once

#include "cdash/graphql/context.h"
#include "graphql/resolver.h"

typedef struct BtCdashFilter BtCdashFilter;

/* `given` may be NULL, and must outlive the filter. */
BtCdashFilter *bt_cdash_filter_new(const BtCdashType *type, json_t *given, GError **error);
void bt_cdash_filter_free(BtCdashFilter *filter);
bool bt_cdash_filter_is_empty(const BtCdashFilter *filter);

/* Of two values of one field. Null comes last. */
int bt_cdash_compare(BtValue a, BtValue b);

/* Calls `visit` on each related row that matches until it returns false, which is then the result.
 * Unless the field spans builds, the rows are still there afterwards. */
bool bt_cdash_each_match(BtGqlCall *call, const BtCdashCall *relation, BtCdashFilter *filter,
                         bool (*visit)(void *data, void *row), void *data);
/* Whether its rows are in many builds, which are read one after another: a project's tests. */
static inline bool bt_cdash_spans_builds(const BtCdashField *field)
{
    return field->reader.rows == bt_cdash_all_builds;
}
