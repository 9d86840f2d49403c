/* What is done to a database as a whole: listing, copying and shrinking it. */
#pragma once

#include "store/db.h"

/* Ends the outermost transaction, then gives the space of the rows it deleted back to the file
 * system. */
bool bt_db_end_and_shrink(BtDb *db, GError **error);
/* The names of the tables, NULL-terminated. */
char **bt_db_table_names(BtDb *db);
/* Sets the {SERIAL} counters of `to` to those of `from`. */
void bt_db_copy_serials(BtDb *from, BtDb *to);
/* Writes one state of the database to a file, atomically, while others use it. */
bool bt_db_backup(BtDb *db, const char *path, GError **error);
/* A copy of a database that is in memory; NULL for any other, or if there is no room. */
BtDb *bt_db_clone(BtDb *db);
/* Sets the options that are saved in the database. Called once the database is known to be ours and
 * is to be written. */
void bt_db_set_persistent_options(BtDb *db);
