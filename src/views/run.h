/* Runs a view, with the parameters and columns that all views have. */
#pragma once

#include "views/view.h"

/* All its columns, for the caller to g_free. */
BtColumn *bt_view_columns(const BtView *view);
/* Declares every parameter that the view takes. */
void bt_view_declare_params(const BtView *view, BtParams *params);

bool bt_view_run(const BtView *view, BtStore *store, const BtParams *params, BtViewOutput *output,
                 GError **error);
/* The same for a call that lacks only its table. */
bool bt_view_run_call(const BtView *view, BtViewCall call, BtViewOutput *output, GError **error);
