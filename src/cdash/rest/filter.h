/* CDash's filter parameters: filtercount, filtercombine, and fieldN, compareN and valueN. */
#pragma once

#include "cdash/rest/fields.h"

enum { BT_FILTER_MAX_CONDITIONS = 200 };

typedef struct BtFilter BtFilter;

/* `query` must outlive the result. */
BtFilter *bt_filter_read(GHashTable *query, BtRestList list, GError **error);
void bt_filter_free(BtFilter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtFilter, bt_filter_free)

/* Without a test in `subject`: whether some test of the build could pass. */
bool bt_filter_passes(const BtFilter *filter, BtSubject *subject);
/* The text that this field has in all that passes, if the filter states it directly; else NULL. */
const char *bt_filter_required_text(const BtFilter *filter, const char *field);
/* Whether it overrides the testing day. */
bool bt_filter_chooses_dates(const BtFilter *filter);

/* `subprojects` and `testoutput` are handled separately: bt_filter_passes ignores them. */
bool bt_filter_has_kind(const BtFilter *filter, BtFieldKind kind);
/* A `name` of NULL passes unless only some subprojects are included. */
bool bt_filter_keeps_subproject(const BtFilter *filter, const char *name);
/* Sets *offset to -1 if `output` does not pass, else to where the first match is, or 0. */
bool bt_filter_search_output(const BtFilter *filter, const char *output, gssize *offset,
                             GError **error);
