/* The rows of a view, which is where the site gets whatever it says of a difference. */
#pragma once

#include "formats/json.h"
#include "views/view.h"

/* Appends the rows as a JSON array; a view that finds nothing has none. `pairs` are the parameters'
 * names and values, of which a NULL one is left out. `hint`, unless NULL, gets the view's reason
 * for having no rows, if it gives one. `known` is as in BtViewCall. */
bool bt_append_view(GString *out, BtStore *store, const GPtrArray *known, const char *name,
                    const char *const *pairs, char **hint, GError **error);

/* The same rows, parsed. */
json_t *bt_view_rows(BtStore *store, const char *name, const char *const *pairs, char **hint,
                     GError **error);
