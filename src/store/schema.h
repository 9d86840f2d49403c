/* The schema's version, and the migrations that lead to it. */
#pragma once

#include "store/db.h"
#include "store/store_types.h"

/* Makes or upgrades the schema. A newer one, or another program's database, is left untouched. */
bool bt_schema_ensure(BtDb *db, BtStoreAccess access, GError **error);
