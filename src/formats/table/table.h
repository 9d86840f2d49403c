/* Plain tables of targets, commands and tests, in CSV or JSON: what the views write, read back. */
#pragma once

#include "formats/import.h"

extern const BtFormat bt_format_table_csv, bt_format_table_json;
