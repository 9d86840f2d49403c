/* Runs compilers, from any thread, and ends them when this program is told to stop. */
#pragma once

#include "base/error.h"

enum { BT_MAX_PROCESSES = 64 }; /* at once */

/* Until `release`, SIGINT, SIGTERM and SIGHUP end the children and make every run fail. */
void bt_signals_catch(void);
/* Ends this program by the signal, if there was one. */
void bt_signals_release(void);
bool bt_signals_check(GError **error);

typedef struct {
    bool passed;
    double cpu_seconds;
    char *output; /* both streams; the caller's */
} BtProcessResult;

void bt_process_result_clear(BtProcessResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BtProcessResult, bt_process_result_clear)

/* A program that cannot be started has not passed, and its output says why. It runs on the cores
 * that the calling thread may use. */
bool bt_process_run(const char *folder, char **words, char **environment, BtProcessResult *result,
                    GError **error);
