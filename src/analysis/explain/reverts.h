/* Finds out whether later changes reverted one. Events must come newest first. */
#pragma once

#include "analysis/explain/accounts.h"

typedef struct BtReverts BtReverts;

BtReverts *bt_reverts_new(const BtJobHistory *history);
void bt_reverts_free(BtReverts *reverts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtReverts, bt_reverts_free)

/* How much of a step's `delta` was reverted, in the same direction. */
double bt_reverted_amount(const BtReverts *reverts, BtStepKind kind, guint row, double delta);
/* Whether less than half of the account was. */
bool bt_account_is_current(const BtReverts *reverts, const BtEvent *event,
                           const BtAccounts *accounts, BtCause cause);
/* Comes after those, for each event. */
void bt_reverts_add(BtReverts *reverts, const BtEvent *event, const BtAccounts *accounts);
/* Likewise, also for an event that has no accounts. */
void bt_reverts_add_move(BtReverts *reverts, const BtEvent *event);
