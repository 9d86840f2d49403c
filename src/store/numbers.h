/* Packs measurements as numbers, in a few bytes each, so that their text still comes back exactly
 * as it was submitted.
 *
 * Each is a byte with a spelling (high three bits) and a count of decimals, then a varint (seven
 * bits a byte, lowest first). Text that fits no spelling is kept as it is. */
#pragma once

#include <glib.h>
#include <stdbool.h>

void bt_numbers_pack(GString *out, const char *text);

typedef struct {
    const unsigned char *at, *end;
} BtNumbers;

/* Appends the next text. False at the end, or if the bytes are damaged. */
bool bt_numbers_unpack(BtNumbers *numbers, GString *out);
