/* A pack: one build, whole, in one small file. docs/schema.md describes the bytes. */
#pragma once

#include "formats/format.h"
#include "formats/json.h"

typedef struct {
    /* "record" sums the build up as a timings record. "steps" counts its commands and tests, and
     * "compiled" the commands that no cache served. */
    json_t *summary;
    GBytes *stream; /* compressed */
} BtPack;

void bt_pack_free(BtPack *pack);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtPack, bt_pack_free)

/* Both leave the input at the end of what they read, since the detail file holds many. */
BtPack *bt_pack_read(BtInput *input, GError **error);
/* A line "NAME 1 SIZE DIGEST", and that many bytes. A newer version is BT_ERROR_UNAVAILABLE. */
GString *bt_frame_read(BtInput *input, const char *name, GError **error);
void bt_pack_append(GString *out, const BtPack *pack);
void bt_frame_append(GString *out, const char *name, const GString *content);

extern const BtFormat bt_format_pack;
