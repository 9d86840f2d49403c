/* Compresses what the store keeps. The one home of zstd. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Keeps its working memory from one content to the next. */
typedef struct BtZstdPacker BtZstdPacker;

BtZstdPacker *bt_zstd_packer_new(void);
void bt_zstd_packer_free(BtZstdPacker *packer); /* which may be NULL */
GBytes *bt_zstd_pack(BtZstdPacker *packer, const void *bytes, size_t size);
/* Slower, and smaller. */
GBytes *bt_zstd_pack_tightly(const void *bytes, size_t size);
/* Only for what bt_zstd_pack made. NULL if it is damaged. */
GString *bt_zstd_unpack(const void *packed, size_t packed_size);
