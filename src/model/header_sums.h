/* Adds up the costs of headers and templates by kind and key, in bounded memory.
 *
 * Sums are exact until a kind has 200,000 keys or 32 MB of them. Then its cheaper half is
 * forgotten, so a key that comes again afterwards lacks the little that it had cost before. */
#pragma once

#include "model/step.h"

enum {
    BT_HEADERS_KEPT = 2000,    /* of each kind, for a build */
    BT_HEADER_KEY_BYTES = 1000 /* a longer key is cut, and ends with a hash of the whole */
};

typedef struct BtHeaderSums BtHeaderSums;

BtHeaderSums *bt_header_sums_new(void);
void bt_header_sums_free(BtHeaderSums *sums);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtHeaderSums, bt_header_sums_free)

/* Times are rounded to microseconds, so that the order of adding does not matter. */
void bt_header_sums_add(BtHeaderSums *sums, const BtHeader *header);
/* At most `most` BtHeader of each kind: the headers, then the templates, each costliest first.
 * They are lent until the sums change. */
GPtrArray *bt_header_sums_list(const BtHeaderSums *sums, guint most);
