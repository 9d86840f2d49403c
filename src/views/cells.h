/* What the views of steps share: cells that hold JSON, and the filters by label and by name. */
#pragma once

#include "model/step.h"
#include "views/view.h"

#define BT_LABEL_PARAM                                                                             \
    {                                                                                              \
        "label", "LABEL", "Only those with this label", NULL, true                                 \
    }
#define BT_SUBPROJECT_PARAM                                                                        \
    {                                                                                              \
        "subproject", "NAME", "Only those of this subproject"                                      \
    }

/* Each replaces `out`, which the value borrows. */
BtValue bt_labels_cell(GString *out, const char *const *labels);
BtValue bt_outputs_cell(GString *out, const BtOutput *outputs, size_t count);
/* Of a name that repeats, the last counts. A numeric one that is no number is left out. */
BtValue bt_measurements_cell(GString *out, const BtMeasurement *measurements, size_t count);

/* A parameter's values, looked up once. */
typedef const char *const *BtWanted;

/* Whether `value` is one of those wanted, or any will do. */
static inline bool bt_is_wanted(BtWanted wanted, const char *value)
{
    return !*wanted || (value && g_strv_contains(wanted, value));
}

bool bt_has_labels(BtWanted wanted, const char *const *labels);
