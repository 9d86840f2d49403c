/* A stream of bytes for the readers, from a file, a request's body or memory.
 *
 * gzip and zstd are recognised by content and decompressed, and UTF-8's byte order mark is dropped,
 * so no reader need know of them. bt_limits.unpacked_bytes bounds the result. */
#pragma once

#include "base/digest.h"
#include "base/error.h"
#include "base/spool.h"

typedef struct BtInput BtInput;

BtInput *bt_input_open(const char *path, GError **error); /* "-" is standard input */
/* Both borrow their bytes. `name` is what messages call the input. */
BtInput *bt_input_from_spool(const char *name, const BtSpool *spool, GError **error);
BtInput *bt_input_from_memory(const char *name, const void *bytes, size_t size, GError **error);
void bt_input_free(BtInput *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtInput, bt_input_free)

const char *bt_input_name(const BtInput *input);
/* NULL unless it is a file on this machine: only then may a reader look at the files beside it. */
const char *bt_input_path(const BtInput *input);
/* Up to the first 64 KiB, followed by a NUL, to detect the format. Only before the first read. */
const char *bt_input_head(const BtInput *input, size_t *size);

/* Appends `size` bytes, and fewer only at the end. Messages name the input. */
bool bt_input_append(BtInput *input, GString *text, size_t size, GError **error);
/* Replaces `line` with the next one, without its LF or CRLF. Returns 1, 0 at the end, or -1. */
int bt_input_read_line(BtInput *input, GString *line, GError **error);
/* All that is left, if it is within bt_limits.field_bytes. */
GString *bt_input_read_all(BtInput *input, GError **error);

/* Makes it end early. Another thread may be reading it. */
void bt_input_stop(BtInput *input);

/* Of the bytes that have been read. */
BtDigest bt_input_digest(const BtInput *input);
