/* Writes one stored build in a format that other tools read. */
#pragma once

#include "store/builds.h"

/* `path` is a file or a folder, as the format has it. */
typedef bool BtExporter(BtStore *store, const BtBuild *build, const char *path, GError **error);

/* Into a folder, the XML parts that CTest would submit. Importing them gives the build again. */
BtExporter bt_export_ctest;
/* Into a file, Chrome trace events, which Perfetto opens. */
BtExporter bt_export_trace;
