/* What the environment says of the CI job that we run in, read as shell/buildtrend.sh reads it. */
#pragma once

#include "formats/import.h"

/* Sets options->defaults, with text that lasts as long as `texts`. */
void bt_cli_job_defaults(BtImportOptions *options, GStringChunk *texts);
