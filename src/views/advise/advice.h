/* A build's advice. Each kind has a file here, which asks src/analysis for the figures and
 * src/report for the text. */
#pragma once

#include "analysis/schedule/schedule.h"
#include "model/work.h"
#include "store/builds.h"

typedef struct {
    const char *kind; /* "include", "pch", "rebuild", "split", "jobs", "cache" or "test" */
    const char *key;  /* the header, target, command or test */
    const char *file; /* the one to edit; may be NULL */
    guint line;       /* in it; may be 0 */
    /* What this advice would save if no other were taken. NAN if that is not known. */
    double saves_cpu_seconds, saves_seconds;
    const char *explanation;
    bool prevents_failure; /* so it is worth doing whatever it saves */
    const char *overlaps;  /* FILE:LINE of an include whose removal saves some of the same time */
    bool is_alternative;   /* to that removal, and so only for `prove` to try */
    /* Of `include` and `pch`, for `prove`. */
    GArray *commands;    /* guint, ascending: the items of the BtWork that would compile anew */
    GPtrArray *includes; /* as written: the one to remove, or those to precompile */
} BtAdvice;

typedef struct {
    BtStore *store;
    const BtBuild *build;
    const BtWork *work;
    BtSchedule *schedule;
    double replayed_seconds; /* with the job slots that it could use; NAN if those are not known */
    double cpu_seconds;      /* of all its commands */
    double least_cpu_seconds, least_seconds; /* a saving below both is too small to matter */
    GArray *advice;                          /* BtAdvice */
    GStringChunk *texts;
    GPtrArray *missing; /* sentences that say what evidence would give more advice */
} BtAdviser;

/* `advice` ends up with all that is worth doing, largest saving first. */
BtAdviser *bt_advise(BtStore *store, const BtBuild *build, const BtWork *work, GError **error);
void bt_adviser_free(BtAdviser *adviser);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtAdviser, bt_adviser_free)

/* Copies the texts and takes the arrays. Advice too small to matter is dropped. */
void bt_adviser_add(BtAdviser *adviser, BtAdvice advice);
void bt_adviser_note_missing(BtAdviser *adviser, const char *sentence);

/* replayed.c */
bool bt_adviser_load_schedule(BtAdviser *adviser, GError **error);
/* The wall time that the build would save if each item of the BtWork took that much less. NAN if
 * the commands have no starts. */
double bt_adviser_wall_saving(BtAdviser *adviser, const double *saved_seconds);

bool bt_advise_split(BtAdviser *adviser, GError **error);
bool bt_advise_jobs(BtAdviser *adviser, GError **error);
bool bt_advise_cache(BtAdviser *adviser, GError **error);
bool bt_advise_tests(BtAdviser *adviser, GError **error);
bool bt_advise_on_headers(BtAdviser *adviser, GError **error);
