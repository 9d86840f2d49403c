/* How the options on two command lines differ. */
#pragma once

#include "model/job_history.h"

/* Remembers the lines that it has compared. */
typedef struct BtFlags BtFlags;

/* Learns from the history which options have a new value in nearly every build. */
BtFlags *bt_flags_new(const BtJobHistory *history);
void bt_flags_free(BtFlags *flags);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtFlags, bt_flags_free)

/* As "removed -O2; added -O3", or NULL if they do not differ. Equal results are one pointer. */
const char *bt_flags_change(BtFlags *flags, const char *before, const char *after);
/* The names of the options that differ, such as "-DREVISION", also those that always do. */
char **bt_flags_differing(const char *before, const char *after);
/* Whether such a change has an option that itself makes work, unlike a define or a search path. */
bool bt_flags_are_costly(const char *change);
