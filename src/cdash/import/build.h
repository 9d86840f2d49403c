/* Copies one of CDash's builds, with its children, as the parts that CTest would have sent. */
#pragma once

#include "cdash/import/query.h"
#include "model/sink.h"

/* `node` is of Project.builds. Only what the sink lacks is fetched, and is stored whole or not at
 * all; *stored tells whether there was any. The sink must have `late_receipt`. */
bool bt_cdash_import_build(BtCdashSource *source, const char *project, const json_t *node,
                           BtSink *sink, bool *stored, GError **error);
