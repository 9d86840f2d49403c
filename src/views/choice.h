/* How every view's parameters choose builds. */
#pragma once

#include "views/branch_history.h"
#include "views/view.h"

extern const BtParamSpec bt_choice_params[];

/* The filter borrows from `params`. */
bool bt_choice_filter(const BtParams *params, BtBuildFilter *filter, GError **error);
/* The latest build that matches (see bt_branch_history_latest), or an error that says which name
 * matched nothing. */
BtBuild *bt_choose_build(const BtViewCall *call, GError **error);
/* The same message for a view that lists: NULL unless a project, site or job does not exist. */
char *bt_choice_hint(const BtViewCall *call);
/* The message itself, for a filter that matches nothing. */
char *bt_explain_no_match(BtStore *store, const BtBuildFilter *filter);
BtBuild *bt_choose_build_by(BtStore *store, BtBuildFilter filter, GError **error);
/* BtJob, by name. Given an id, a start or a commit, only those that have such a build. */
GPtrArray *bt_choose_jobs(BtStore *store, BtBuildFilter filter, GError **error);
/* The job's branch history on `branch`, which may be NULL. Only a `build` that is chosen by its id
 * brings its group along: the latest match may be of any. */
BtBranchHistory *bt_choose_branch_history_on(const BtViewCall *call, const BtJob *job,
                                             const BtBuild *build, const char *branch,
                                             GError **error);
/* The branch history that a view of the chosen `build` follows. If no branch is asked for it is the
 * default one's, unless that is empty or, with `must_have_it`, lacks the build. */
BtBranchHistory *bt_choose_branch_history(const BtViewCall *call, const BtJob *job,
                                          const BtBuild *build, bool must_have_it, GError **error);
