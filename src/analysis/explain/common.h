/* Explains many steps moving together, where no controls measured the machine. A slower machine and
 * a heavy header both look so; it takes a reason to tell them apart, and without one the cause is
 * `unknown`.
 *
 * The first of these that holds decides:
 * - The steps did not move alike, or clang's traces show a header that grew: the code.
 * - The compiler or an option such as -O3 changed: the toolchain or the flags.
 * - The compiles' memory moved too: the code. It stayed: the machine.
 * - The links or tests moved too: the machine. They stayed: the code.
 * - The CPU model changed, or the commits touched only documents: the machine.
 * - The commits added an #include to a header: the code.
 * - The runner changed, where runners' names repeat: the machine. */
#pragma once

#include "analysis/explain/context.h"

/* Sets the event's `move` if it is the machine, or unknown; the changes of single steps are then
 * only what goes beyond it. Otherwise each step that moved gets a change of its own. */
void bt_explain_common_move(const BtExplaining *self);
