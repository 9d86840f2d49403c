/* Packs measurements as numbers, in a few bytes each, so that their text still comes back exactly
 * as it was submitted.
 *
 * Each is a byte with a notation (high three bits) and a count of decimals, then a varint (seven
 * bits a byte, lowest first). Text that fits no notation is kept as it is. */
#pragma once

#include "base/value.h"

void bt_numbers_pack(GString *out, const char *text);

typedef struct {
    const unsigned char *at, *end;
} BtNumbers;

/* Appends the next text. False at the end, or if the bytes are damaged. */
bool bt_numbers_unpack(BtNumbers *numbers, GString *out);

static inline BtNumbers bt_numbers_in(BtValue blob)
{
    const unsigned char *bytes = (const unsigned char *)(blob.type == BT_BLOB ? blob.text : "");

    return (BtNumbers){bytes, bytes + blob.size};
}

void bt_varint_append(GString *out, uint64_t value);

/* False if the bytes end before it does. */
static inline bool bt_varint_take(BtNumbers *numbers, uint64_t *value)
{
    *value = 0;
    for (int shift = 0; shift < 64 && numbers->at < numbers->end; shift += 7) {
        *value |= (uint64_t)(*numbers->at & 0x7F) << shift;
        if (*numbers->at++ < 0x80)
            return true;
    }
    return false;
}

/* A size that may be unknown, to and from a varint's value. */
static inline uint64_t bt_amount_pack(int64_t amount)
{
    return amount >= 0 ? (uint64_t)amount + 1 : 0;
}

static inline int64_t bt_amount_unpack(uint64_t packed)
{
    return packed ? (int64_t)((packed - 1) & INT64_MAX) : BT_UNKNOWN;
}
