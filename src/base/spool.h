/* A byte buffer that moves from memory to a temporary file when it grows large. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct BtSpool BtSpool;

BtSpool *bt_spool_new(void);
void bt_spool_free(BtSpool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtSpool, bt_spool_free)

bool bt_spool_write(BtSpool *spool, const void *bytes, size_t size, GError **error);
/* Keeps the first `size` bytes, which it must have. */
void bt_spool_truncate(BtSpool *spool, int64_t size);
int64_t bt_spool_size(const BtSpool *spool);
/* Copies `size` bytes from `offset` on, or all the rest. Returns how many, or -1. */
gssize bt_spool_read(const BtSpool *spool, int64_t offset, void *into, size_t size, GError **error);
/* The `most` bytes from `offset` on, or all the rest. `offset` is at most the size. */
GString *bt_spool_slice(const BtSpool *spool, int64_t offset, size_t most, GError **error);
/* The first `most` bytes, or all if there are fewer. */
GString *bt_spool_head(const BtSpool *spool, size_t most, GError **error);
