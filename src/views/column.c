#include "views/column.h"

BtColumnType bt_metric_column_type(const BtMetric *metric)
{
    static const BtColumnType types[] = {[BT_UNIT_SECONDS] = BT_COLUMN_SECONDS,
                                         [BT_UNIT_BYTES] = BT_COLUMN_BYTES,
                                         [BT_UNIT_COUNT] = BT_COLUMN_NUMBER,
                                         [BT_UNIT_RATIO] = BT_COLUMN_RATIO,
                                         [BT_UNIT_KIBIBYTES] = BT_COLUMN_NUMBER};

    return metric ? types[metric->unit] : BT_COLUMN_NUMBER;
}
