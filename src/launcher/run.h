/* Runs a command transparently: neither it nor its caller notices the launcher. */
#pragma once

#include "launcher/words.h"

typedef struct {
    int64_t start_us; /* since 1970 */
    int64_t wall_us, cpu_us;
    int64_t peak_rss;    /* bytes, of the largest process that the command ran and waited for */
    int64_t page_faults; /* minor ones */
    int wait_status;
} BtRun;

/* Replaces this process with the command. If that fails it says why, and returns the status that a
 * shell would. */
int bt_run_exec(char *const *command);
/* False if the command could not be started. After true, signals stay blocked: none that writing
 * the record may raise can change how we end. */
bool bt_run_measured(char *const *command, BtRun *run);
/* The exit status, or 128 plus the signal. */
int bt_run_result(const BtRun *run);
/* Raises the signal that killed the command, if there was one. */
void bt_run_reraise_signal(const BtRun *run);

/* The first line that a program prints for one or two arguments, kept in `strings`. NULL if it
 * fails, prints none or takes seconds. Only after bt_run_measured. */
const char *bt_run_first_line(BtWords *strings, const char *program, const char *first,
                              const char *second);
