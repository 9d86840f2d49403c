/* Serves the web UI's files. */
#pragma once

#include "server/route.h"

/* Answers with one of pages/web.h's files. */
bool bt_call_send_web_file(const BtCall *call, const char *name, GError **error);
