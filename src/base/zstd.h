/* The one home of zstd. */
#pragma once

#include "base/decoder.h"

/* NULL unless data that begins with `head` is zstd. */
BtDecoder *bt_zstd_decoder(const char *head, size_t size);

/* Keeps its working memory from one content to the next. */
typedef struct BtZstdPacker BtZstdPacker;

BtZstdPacker *bt_zstd_packer_new(void);
void bt_zstd_packer_free(BtZstdPacker *packer); /* which may be NULL */
GBytes *bt_zstd_pack(BtZstdPacker *packer, const void *bytes, size_t size);
/* Only for what bt_zstd_pack made. NULL if it is damaged. */
GString *bt_zstd_unpack(const void *packed, size_t packed_size);
