/* The bytes of a stream: the line "buildtrend-stream VERSION", and then a record for each call.
 *
 * A record is its kind (1 byte), the size of the rest (4 bytes), and its fields in the order of
 * layout.c. Numbers are little-endian and take 8 bytes, but sizes and counts take 4. Text has its
 * size and a closing NUL; size 0 is none. The last record is BT_RECORD_END. */
#pragma once

#include "base/spool.h"
#include "formats/stream/record.h"

#include <stddef.h>

#define BT_STREAM_MAGIC "buildtrend-stream "
/* Goes up when the fields of a kind change. A new kind or an optional field needs none: older
 * readers refuse it. Packs hold streams, so version 1 must stay readable. */
#define BT_STREAM_VERSION "1"

enum { BT_STREAM_COUNT_BYTES = 4, BT_STREAM_NUMBER_BYTES = 8, BT_STREAM_MAX_RECORD = 1 << 30 };

typedef enum {
    BT_FIELD_TEXT,
    BT_FIELD_REQUIRED_TEXT,
    BT_FIELD_JSON,    /* text that is an object, or none */
    BT_FIELD_TEXTS,   /* a NULL-terminated list */
    BT_FIELD_INTEGER, /* any int64_t */
    BT_FIELD_MS,      /* an instant or a duration, or BT_UNKNOWN */
    BT_FIELD_SECONDS, /* a double, or NAN */
    BT_FIELD_CHOICE,  /* an int or an enum, from 0 to `most` */
    BT_FIELD_FLAG,
    BT_FIELD_DIGEST,
    BT_FIELD_BYTES, /* a pointer, with a size_t at `count_offset` */
    BT_FIELD_ARRAY, /* likewise, of `items` */
} BtFieldType;

typedef struct BtLayout BtLayout;

/* What masking does with a field. */
typedef enum {
    BT_MASK_CREDENTIALS,
    BT_MASK_NAME, /* a mark keeps it apart from names with other credentials */
    BT_MASK_IF_PUBLIC,
    BT_MASK_NOTHING,
    BT_MASK_ALL, /* replaces all of it */
} BtMasking;

typedef struct {
    const char *name; /* a row with none ends the table */
    BtFieldType type;
    unsigned most;
    size_t offset, count_offset;
    const BtLayout *items;
    bool is_optional; /* an INTEGER, TEXT or ARRAY, left off the record's end if it is absent */
    BtMasking (*masking)(const void *value); /* NULL for BT_MASK_CREDENTIALS */
} BtField;

struct BtLayout {
    const char *name;
    size_t size;
    const BtField *fields;
    /* Makes the call that a record of this kind stands for. */
    bool (*give)(BtSink *sink, const void *value, GError **error);
};

extern const BtLayout bt_stream_layouts[BT_RECORD_KINDS];

/* Sets the calls of `base` that `take` stands for. */
void bt_record_sink_init(BtRecordSink *sink);

/* How many bytes the field takes in its struct, or 0 if it is absent or of a type that cannot be.
 */
size_t bt_field_size(const BtField *field, const void *value);

/* `value`, or a copy in `memory`, for g_free, with its credentials masked. */
const void *bt_stream_mask(const BtLayout *layout, const void *value, bool is_public,
                           GPtrArray *memory);

/* Appends the fields of one record, without its kind and size. */
void bt_stream_encode(GString *out, const BtLayout *layout, const void *value);
/* The reverse. Text is lent from `bytes`; the rest is added to `memory`, for g_free. */
void *bt_stream_decode(const BtLayout *layout, const char *bytes, size_t size, GPtrArray *memory,
                       GError **error);
/* The same, to the end of a spool and back from `offset`, which moves on to the next record. */
bool bt_stream_spool(BtSpool *spool, BtRecordKind kind, const void *value, GError **error);
void *bt_stream_unspool(const BtSpool *spool, int64_t *offset, BtRecordKind kind, GPtrArray *memory,
                        GError **error);
