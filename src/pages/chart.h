/* Lays out a job's stacked-area chart: commits on X, seconds on Y. */
#pragma once

#include "pages/layers.h"
#include "pages/scene.h"

enum { BT_CHART_WIDTH = 1200 };

/* Grows with the legend. */
int bt_chart_height(const BtLayers *layers);
/* Marks each BtFindingRow of `changes` whose commit is shown. */
BtScene *bt_chart_lay_out(const BtLayers *layers, const char *title, const GPtrArray *changes);
