/* Timings records in little memory: their texts are shared, and their lines and sections are in a
 * temporary file. Equal names, hashes and ids are equal pointers. */
#pragma once

#include "formats/timings.h"

typedef struct BtPacker BtPacker;

/* Freed with g_free, and of no use without its packer. */
typedef struct {
    BtTimings timings; /* with no `sections`, `text` or `strings` */
    BtDigest line;
    int64_t offset;
    size_t line_size;
} BtPacked;

BtPacker *bt_packer_new(void);
void bt_packer_free(BtPacker *packer);
/* A failure of the temporary file sticks, and nothing that was read after it may be kept. */
bool bt_packer_check(const BtPacker *packer, GError **error);

/* Takes `timings`, which has its `text`. */
BtPacked *bt_pack(BtPacker *packer, BtTimings *timings);
void bt_packed_append_line(BtPacker *packer, const BtPacked *packed, GString *out);
/* `project` may be NULL. */
bool bt_packed_give(BtPacker *packer, const BtPacked *packed, const char *project, BtSink *sink,
                    GError **error);
