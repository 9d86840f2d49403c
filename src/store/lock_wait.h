/* How long a driver waits for a lock, and the message that it prints meanwhile. */
#pragma once

#include "store/db.h"

/* A shorter wait for a lock is usual, and not worth a message. */
enum { BT_QUIET_WAIT_MS = 2000 };

/* How long a wait for a lock may last, if it begins now. */
int bt_db_lock_wait_ms(const BtDb *db);
/* Whether bt_db_report_waiting would print anything: it prints once, and only for a command. */
bool bt_db_would_report_waiting(const BtDb *db);
void bt_db_report_waiting(BtDb *db);
void bt_db_fail_locked(BtDb *db);
