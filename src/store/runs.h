/* Finds the build that a part belongs to when its stamp is not enough. */
#pragma once

#include "model/part.h"
#include "store/builds.h"
#include "store/db.h"
#include "store/stage.h"

/* CTest gives every run of a night one stamp. Returns the build of that stamp whose run the part
 * fits, by the order and times of its stages, or BT_UNKNOWN if it begins another. */
int64_t bt_runs_find_by_stage(BtDb *db, int64_t job_id, const char *stamp, const BtPart *part);

/* For a BT_MERGE_UNATTACHED part: the build that has its steps, else that of the job which was
 * running, or BT_UNKNOWN. If that is of another commit, branch or group, the receipt says since
 * when the steps are new. */
BtReceipt bt_runs_find_by_steps(BtDb *db, int64_t job_id, const BtPart *part, const BtStage *stage);

/* For a timings record: the build of unattached parts that ran in its job, or BT_UNKNOWN. */
int64_t bt_runs_find_unattached(BtDb *db, int64_t job_id, const BtPart *record);
/* Whether a timings record is among its parts. */
bool bt_runs_has_record(BtDb *db, const BtBuild *build);
