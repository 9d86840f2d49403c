/* Gathers the evidence of a build from the launcher's records and from the files that the build
 * left. It runs no program. What is missing, stale or damaged is a note, and never a failure. */
#pragma once

#include "formats/evidence/folders.h"
#include "model/sink.h"

typedef struct BtGatherer BtGatherer;

/* The texts are borrowed. */
BtGatherer *bt_gatherer_new(const BtGatherFolders *folders);

/* `ninja_dir` is the absolute folder of the .ninja_log
 * that has it, or NULL. */
void bt_gatherer_add(BtGatherer *gatherer, const char *key, const BtCommand *command,
                     const char *ninja_dir);
/* Gives the sink the evidence and the dependencies, if there are any, and frees the gatherer. */
void bt_gatherer_give(BtGatherer *gatherer, BtSink *sink);
