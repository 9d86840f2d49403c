/* Amounts as people give them: "40MiB", "2.5 min". */
#pragma once

#include <stdint.h>

#define BT_KIB INT64_C(1024)
#define BT_MIB (BT_KIB * BT_KIB)
#define BT_GIB (BT_KIB * BT_MIB)
#define BT_TIB (BT_KIB * BT_GIB)

typedef struct {
    const char *wanted; /* for messages */
    struct {
        const char *const *spellings; /* in lower case; a row with none ends the table */
        double factor;
    } units[7];
} BtQuantity;

extern const BtQuantity bt_size_quantity, bt_time_quantity; /* in bytes, and in seconds */

/* A number and then a unit, or a whole number alone; else NAN. */
double bt_quantity_parse(const char *text, const BtQuantity *quantity);
