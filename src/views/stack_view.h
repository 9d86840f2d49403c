/* The rows of the `stack` view, for a caller that has the stack already. */
#pragma once

#include "views/stack.h"
#include "views/view.h"

void bt_stack_add_rows(BtTable *table, const BtStack *stack);
