/* What a pack says of its build in a line: enough for the history, and to choose which to keep. */
#pragma once

#include "formats/json.h"
#include "store/builds.h"

/* As BtPack describes it. */
json_t *bt_summary_new(BtStore *store, const BtBuild *build, GError **error);
/* Both add to its record what a store does not keep with the build. */
void bt_summary_add_part(json_t *record, const BtPart *part);
void bt_summary_add_revision(json_t *record, const BtRevision *revision);
