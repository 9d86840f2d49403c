/* The values of the row in hand. A bad one sets the reader's `failure`, and reads as absent. */
#pragma once

#include "formats/table/rows.h"
#include "model/metric.h"

const char *bt_cell_text(BtTableReader *reader, const char *column);
/* One of `choices`, whatever its letter case; or NULL. */
const char *bt_cell_choice(BtTableReader *reader, const char *column, const char *const *choices);
double bt_cell_seconds(BtTableReader *reader, const char *column);
int64_t bt_cell_amount(BtTableReader *reader, const char *column, BtUnit unit); /* a time in ms */
int64_t bt_cell_time(BtTableReader *reader, const char *column);
bool bt_cell_flag(BtTableReader *reader, const char *column);

const char *const *bt_cell_labels(BtTableReader *reader);
/* These fill the reader's arrays. */
void bt_cell_outputs(BtTableReader *reader);
void bt_cell_measurements(BtTableReader *reader);
