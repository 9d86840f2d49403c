/* Records one section by running the shell functions in /bin/sh, so that scripts and
 * `buildtrend section` share one implementation of the file, its lock and the job's description. */
#pragma once

#include "base/error.h"

typedef struct {
    GPid pid;
    int socket;
} BtRecorder;

/* Opens the section, and sets the variables that make our later children record inside it. */
bool bt_recorder_start(BtRecorder *recorder, const char *title, bool collapsed, GError **error);
/* Ends the section and waits until the file says so. Without this call it stays incomplete. */
void bt_recorder_finish(const BtRecorder *recorder, int exit_status);
