/* The rows of a build's headers and templates. */
#pragma once

#include "store/builds.h"
#include "store/db.h"
#include "store/stage.h"

/* Adds the build's rows to the stage's sums, takes them out of the table, and stages the most
 * expensive of all as rows. Paths become relative to the build's folders. */
void bt_header_rows_gather(BtDb *db, const BtBuild *build, BtStage *stage);
/* Comes after their steps have ids. */
void bt_header_rows_write(BtDb *db, const BtBuild *build, const BtStage *stage);
