/* What the parts of the `summary` view share: each adds the rows of its own topics. */
#pragma once

#include "analysis/schedule/schedule.h"
#include "analysis/timeline.h"
#include "views/view.h"

typedef struct {
    const BtViewCall *call;
    const BtBuild *build;
    guint top;        /* how many rows a ranking has */
    bool is_overview; /* a person is reading all topics, so none may run on for pages */
} BtSummary;

/* `unit` is "seconds", "bytes", "ratio" or "count". Nothing is added for a value of NAN. */
void bt_summary_add(const BtSummary *summary, const char *topic, const char *key, double value,
                    const char *unit, const char *note);

/* Values by key, of which the largest are wanted. */
typedef struct BtRanking BtRanking;

BtRanking *bt_ranking_new(void);
void bt_ranking_free(BtRanking *ranking);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtRanking, bt_ranking_free)
/* Adds to the key's value. The texts are copied; `note` may be NULL. */
void bt_ranking_add(BtRanking *ranking, const char *key, double value, const char *note);
void bt_summary_add_ranking(const BtSummary *summary, const char *topic, BtRanking *ranking,
                            const char *unit, const char *note);

bool bt_summarise_commands(const BtSummary *summary, GError **error);
bool bt_summarise_tests(const BtSummary *summary, GError **error);

/* The commands that have a start and a duration, in milliseconds. */
typedef struct {
    GArray *spans;   /* BtSpan */
    GPtrArray *keys; /* of each */
} BtSpans;

/* Adds the topics "total", "chain", "parallelism" and "idle", and fills in each span's weight. */
void bt_summarise_schedule(const BtSummary *summary, const BtSchedule *schedule,
                           const BtSpans *timed, double *weights);
