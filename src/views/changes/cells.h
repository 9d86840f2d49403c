/* What the rows of `changes`, `check` and `compare` share. */
#pragma once

#include "analysis/finding.h"

static inline const char *bt_basis_name(bool measured)
{
    return measured ? "measured" : "inferred";
}

/* For most metrics, whether it is a rise. */
bool bt_is_worse(const BtFinding *finding, const char *metric);
/* Its parts as a JSON array. */
char *bt_parts_json(const BtFinding *finding);
