/* Logs, outputs and files waiting to be stored: compressed, and deduplicated by content. */
#pragma once

#include "store/db.h"

typedef struct {
    unsigned char sha256[32];
    GBytes *compressed;
    int64_t id; /* once written */
} BtBlob;

typedef struct BtBlobs BtBlobs;

BtBlobs *bt_blobs_new(void);
void bt_blobs_free(BtBlobs *blobs);

/* The same bytes give the same blob, which `blobs` owns. */
const BtBlob *bt_blobs_add(BtBlobs *blobs, const void *bytes, size_t size);
void bt_blobs_write(BtBlobs *blobs, BtDb *db);

static inline BtValue bt_blob_column(const BtBlob *blob)
{
    return blob ? bt_int(blob->id) : bt_null();
}
