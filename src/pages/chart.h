/* Lays out a job's stacked-area chart: commits on X, time on Y. */
#pragma once

#include "pages/layers.h"
#include "pages/scene.h"

/* The narrow form is for phones. */
typedef enum { BT_CHART_WIDE, BT_CHART_NARROW } BtChartForm;
#define BT_NARROW_FOLDER "narrow"

typedef struct {
    int width, height;
} BtChartSize;

/* The height grows with the legend. */
BtChartSize bt_chart_size(const BtLayers *layers, BtChartForm form);
/* Marks each BtFindingRow of `changes` whose commit is shown. */
BtScene *bt_chart_lay_out(const BtLayers *layers, BtChartForm form, const char *title,
                          const GPtrArray *changes);
