/* One cell of a table, on its way to or from the database or a view's writer. Nothing is owned. */
#pragma once

#include "base/number.h"

typedef enum { BT_NULL, BT_INT, BT_REAL, BT_TEXT, BT_BLOB } BtValueType;

typedef struct {
    BtValueType type;
    union {
        int64_t integer;
        double real;
        const char *text; /* also a blob's bytes */
    };
    size_t size; /* of a blob */
} BtValue;

/* Each gives null for what is unknown: BT_UNKNOWN, NAN or NULL. */
static inline BtValue bt_null(void)
{
    return (BtValue){.type = BT_NULL};
}

static inline BtValue bt_int(int64_t value)
{
    return (BtValue){.type = bt_known(value) ? BT_INT : BT_NULL, .integer = value};
}

static inline BtValue bt_real(double value)
{
    return (BtValue){.type = isfinite(value) ? BT_REAL : BT_NULL, .real = value};
}

static inline BtValue bt_text(const char *text)
{
    return (BtValue){.type = text ? BT_TEXT : BT_NULL, .text = text};
}

static inline BtValue bt_blob(const void *bytes, size_t size)
{
    return (BtValue){.type = bytes ? BT_BLOB : BT_NULL, .text = bytes, .size = size};
}

typedef struct {
    const BtValue *at;
    size_t count;
} BtValues;

#define BT_VALUES(...)                                                                             \
    ((BtValues){(const BtValue[]){__VA_ARGS__},                                                    \
                sizeof((const BtValue[]){__VA_ARGS__}) / sizeof(BtValue)})
#define BT_NO_VALUES ((BtValues){NULL, 0})
