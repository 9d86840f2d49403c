/* Breaks a finding down into the steps that make it up, and chooses what to name. */
#pragma once

#include "analysis/explain/accounts.h"

/* Fills in the parts, the culprits, the file, the target and the flags of a finding whose step,
 * cause and figures are set. `entries` are those inside that step. With `in_wall_time`, their
 * `wall` counts and not their `summed`. `section` is as in BtAccount. */
void bt_break_down(const BtExplaining *context, BtFinding *finding, const GArray *entries,
                   bool in_wall_time, const BtStepChange *section);
