/* Writes a staged part's steps, diagnostics and files into a build. */
#pragma once

#include "store/same_commands.h"

/* Adds them to the counts in `build`, which the caller saves. The job must be locked.
 * `subproject` is the one that the whole part belongs to, or NULL. */
void bt_step_rows_write(BtDb *db, BtBuild *build, BtStage *stage, BtPartRank rank,
                        const char *subproject);
/* For a part that is stored already: gives its commands what they lack. */
void bt_step_rows_amend(BtDb *db, BtBuild *build, BtStage *stage);
