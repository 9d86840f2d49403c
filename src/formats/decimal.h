/* Numbers as people and their locales write them: "1,234.5", "1.234,5", "1 234,5", "2,5e-3". */
#pragma once

#include "base/number.h"

/* What a text means if its decimal mark is a point, and if it is a comma; NAN where it cannot. */
typedef struct {
    double point, comma;
} BtReadings;

/* The decimal marks that a set of numbers is seen to use. */
typedef unsigned BtDecimalMarks;
enum { BT_MARK_POINT = 1, BT_MARK_COMMA = 2 };

BtReadings bt_decimal_read(const char *text);
/* In seconds. It may have a unit ("750ms", "1.5 s", "2 min") or be a clock's ("1:02:03.5"). */
BtReadings bt_decimal_read_duration(const char *text);

static inline bool bt_decimal_is_number(BtReadings readings)
{
    return !isnan(readings.point) || !isnan(readings.comma);
}

/* The mark that the text must have; 0 if either will do. */
BtDecimalMarks bt_decimal_required_mark(BtReadings readings);
/* NAN if it is no number, or if its readings differ and `marks` is not exactly one mark. */
double bt_decimal_choose(BtReadings readings, BtDecimalMarks marks);
/* "1234 or 1.234", for a message. */
char *bt_decimal_describe(BtReadings readings);
