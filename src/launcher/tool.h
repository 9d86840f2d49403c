/* The run of Make or Ninja that this command is part of. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
    char id[48]; /* of its outermost process; with neither tool, of our parent */
    int ninja;   /* the process id, if it is Ninja that runs the command; else 0 */
    int make;    /* likewise of the outermost Make */
    bool found;
} BtBuildTool;

void bt_build_tool_find(BtBuildTool *tool);
/* Writes the fields that tell which call of the tool this is, and what a failure means to it. */
void bt_build_tool_put(FILE *out, const BtBuildTool *tool, bool failed);
/* How many commands it may run at once on that many cores; 0 for no limit, or if not known. */
int64_t bt_build_tool_job_slots(const BtBuildTool *tool, int64_t cores);
