/* Finds the keys that are spellings of one step: they differ only in a version, a package's hash or
 * the checkout's folder, and no build has two of them. Keys are stored as their builds spelled
 * them, so this holds for builds that were stored by any version and in any order. */
#pragma once

#include "model/step.h"

typedef struct BtSpellings BtSpellings;
typedef struct BtSpelling BtSpelling;

BtSpellings *bt_spellings_new(BtStepKind kind);
void bt_spellings_free(BtSpellings *spellings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtSpellings, bt_spellings_free)

/* First add every key. The same key gives the same spelling, which is lent. */
BtSpelling *bt_spellings_add(BtSpellings *spellings, const char *key);
/* Then ask whether any are alike. If none are, each key is a step of its own. */
bool bt_spellings_find_alike(BtSpellings *spellings);
bool bt_spelling_has_alike(const BtSpelling *spelling);
/* Then tell which builds have which, with builds numbered and told of from the oldest on. */
void bt_spelling_seen(BtSpelling *spelling, guint build);
/* Gives a table from each key of a step that has several to its newest. Its texts are lent. */
GHashTable *bt_spellings_join(BtSpellings *spellings);
