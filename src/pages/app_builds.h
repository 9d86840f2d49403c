/* The web UI's data files of builds and of their comparisons. */
#pragma once

#include "pages/app_file.h"

/* The rows of `builds` and `sections` for all the job's builds, so that each has a page. */
void bt_app_write_job(BtAppWriter *writing, const BtJob *job);
/* With `whole`, also its steps. Gives the size of its files. */
int64_t bt_app_write_build(BtAppWriter *writing, int64_t build, bool whole);
/* A `base` of 0 is the view's default. Unless `whole`, it has only the largest rows. */
void bt_app_write_comparison(BtAppWriter *writing, int64_t base, int64_t build, bool whole);
