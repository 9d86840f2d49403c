/* Compresses what the store keeps. Only this module uses libzstd. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Keeps its working memory from one content to the next. */
typedef struct BtZstdCompressor BtZstdCompressor;

BtZstdCompressor *bt_zstd_compressor_new(void);
void bt_zstd_compressor_free(BtZstdCompressor *compressor); /* which may be NULL */
GBytes *bt_zstd_compress(BtZstdCompressor *compressor, const void *bytes, size_t size);
/* Slower, and smaller. */
GBytes *bt_zstd_compress_best(const void *bytes, size_t size);
/* Only for what bt_zstd_compress made. NULL if it is damaged. */
GString *bt_zstd_decompress(const void *packed, size_t packed_size);
