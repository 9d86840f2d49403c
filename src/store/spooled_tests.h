/* A part's tests are staged up to a size. The rest wait in a spool, and are written in batches. */
#pragma once

#include "store/stage.h"

/* Stages the test, or spools it. */
void bt_spooled_tests_add(BtStage *stage, const BtTest *test);
/* Stages a batch from `offset` on. NULL at the end, or after a failure, which `db` keeps. */
BtStage *bt_spooled_tests_next(BtDb *db, const BtStage *stage, int64_t *offset);
