/* Tells whether two compiles gave the same code and data, from their assembly. The order of the
 * symbols and the numbers that a compiler gives its own labels do not count. */
#pragma once

#include "base/digest.h"

typedef struct BtCode BtCode;

/* `top` is a folder whose name does not count either. `assembly` is cut up in place. */
BtCode *bt_code_new(char *assembly, const char *top);
void bt_code_free(BtCode *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtCode, bt_code_free)

BtDigest bt_code_digest(const BtCode *code);
/* NULL if they are the same, else a symbol that differs, which is empty if it has no name. */
const char *bt_code_difference(const BtCode *a, const BtCode *b);
