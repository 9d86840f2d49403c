/* The site's one page. It needs no script, and every address in it is relative or a forge's. */
#pragma once

#include "pages/site_job.h"

/* `pipelines` is HTML. `history_file` is the name of the site's copy of the history, or NULL. */
void bt_append_index(GString *out, const BtSiteJob *jobs, guint count, const char *pipelines,
                     const char *history_file);
