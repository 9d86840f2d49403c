/* Adds up the costs of headers and templates by kind and key. */
#pragma once

#include "model/step.h"

/* A longer key is cut, and ends with a hash of the whole. */
enum { BT_HEADER_KEY_BYTES = 1000 };

typedef struct BtHeaderSums BtHeaderSums;

BtHeaderSums *bt_header_sums_new(void);
void bt_header_sums_free(BtHeaderSums *sums);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtHeaderSums, bt_header_sums_free)

/* Times are rounded to microseconds, so that the order of adding does not matter. */
void bt_header_sums_add(BtHeaderSums *sums, const BtHeader *header);
/* Makes the sum that of `header` if this has the higher count, or else the longer time. */
void bt_header_sums_raise(BtHeaderSums *sums, const BtHeader *header);
/* Every BtHeader, lent until the sums change. If `sorted`, the headers come before the templates,
 * each costliest first. */
GPtrArray *bt_header_sums_list(const BtHeaderSums *sums, bool sorted);
