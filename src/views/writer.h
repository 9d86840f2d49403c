/* The formats of a view: table, json, jsonl, csv and markdown. */
#pragma once

#include "base/value.h"
#include "model/step.h"
#include "views/column.h"
#include "views/output.h"

typedef struct BtWriter BtWriter;

/* Those give units and only the main columns; the others give everything, exactly. */
bool bt_format_is_for_people(const char *format);

/* `chosen` has the indices of the columns to write. `metric` is that of their amounts. All are
 * borrowed. */
BtWriter *bt_writer_new(const char *format, const BtColumn *columns, const GArray *chosen,
                        const char *metric, BtViewOutput *output);
void bt_writer_free(BtWriter *writer);
/* See bt_table_set_step(). */
void bt_writer_set_step(BtWriter *writer, BtStepKind kind);

/* Rendering and adding are separate, so that rows can be sorted in between. */
void bt_writer_render(BtWriter *writer, GString *line, BtValues row);
/* False once the output has failed, which `finish` then reports. */
bool bt_writer_add(BtWriter *writer, const char *line);
bool bt_writer_finish(BtWriter *writer, GError **error);
