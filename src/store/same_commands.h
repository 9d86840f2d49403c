/* A command that two parts of a build tell of, such as CTest's Build.xml and the launcher's
 * records, is stored once. They are the same if they write the same file at overlapping times, or
 * have the same key, start and duration. */
#pragma once

#include "store/builds.h"
#include "store/stage.h"

typedef enum {
    BT_PART_LEADS,       /* its texts and times take the place of a stored command's */
    BT_PART_LEADS_AGAIN, /* likewise, after another such part */
    BT_PART_FOLLOWS,     /* it only gives a stored command the metrics that it lacks */
    BT_PART_REPEATS, /* it is stored already: it adds no command, but metrics and measurements */
} BtPartRank;

/* Gives the staged commands and their files positions in the build, and marks the keys that are
 * taken. The rows that must be written again are deleted; those that keep their step and form move
 * to `stage->amended`. Returns whether the build had any of the commands already. */
bool bt_same_commands_merge(BtDb *db, const BtBuild *build, BtStage *stage, BtPartRank rank);
