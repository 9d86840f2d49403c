#include "model/processors.h"

#include "base/text.h"

guint bt_processors_bounded(double stated)
{
    return (guint)fmin(fmax(stated, 1), BT_MAX_PROCESSORS);
}

guint bt_test_processors(const BtTest *test)
{
    for (size_t i = 0; i < test->measurement_count; i++) {
        if (bt_equal(test->measurements[i].name, "Processors"))
            return bt_processors_bounded(bt_measurement_number(&test->measurements[i]));
    }
    return 1;
}
