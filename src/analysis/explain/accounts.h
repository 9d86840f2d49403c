/* Adds an event's changes up by cause, counting no second twice, and turns them into wall time. */
#pragma once

#include "analysis/explain/entries.h"

typedef struct {
    GArray *entries; /* BtEntry, largest first; none for a cause that affects the whole build */
    double summed, wall;
    double base; /* what `summed` adds to */
    bool measured, uncertain;
    bool counts;      /* it is large enough to report */
    bool has_culprit; /* for a cause of the whole build */
    BtCulprit culprit;
    const BtStepChange *section; /* the one in which its commands or tests ran, if that changed */
} BtAccount;

typedef struct {
    BtAccount of[BT_CAUSES];
    bool in_wall_time; /* the build's own time moved by the accounts' `wall` */
    bool estimated;    /* as BtFinding has it */
    double before;     /* the build's time without them */
} BtAccounts;

BtAccounts bt_add_up(const BtExplaining *self);
void bt_accounts_clear(BtAccounts *accounts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BtAccounts, bt_accounts_clear)
