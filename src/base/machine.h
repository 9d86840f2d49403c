/* The machine that this process runs on. It needs only libc, since the launcher uses it too. */
#pragma once

#include <stdint.h>

/* Unknown fields are empty or 0. */
typedef struct {
    char host[256], cpu_model[256];
    int64_t cores;  /* within the affinity mask and the cgroup's quota, rounded up */
    int64_t memory; /* bytes, within the cgroup's limit */
} BtThisMachine;

void bt_this_machine(BtThisMachine *machine);
