/* A part is what one input says about one build: one of CTest's XML files, or a timings record.
 * The conventions of model/step.h hold here too. */
#pragma once

#include "base/digest.h"
#include "base/number.h"

/* What happens when a build with the same project, site, name and stamp is already stored. */
typedef enum {
    BT_MERGE_ADD,        /* joins it, unless this part is of another run: then it starts another */
    BT_MERGE_APPEND,     /* joins it */
    BT_MERGE_REPLACE,    /* takes the place of its record and sections; joined steps stay */
    BT_MERGE_UNATTACHED, /* its stamp is only a digest, so its steps tell which build it is of */
    BT_MERGE_PROBE,      /* nothing: its receipt tells whether the store has this copy */
} BtMerge;

/* Names are indexed, and PostgreSQL's index entries are bounded. */
enum { BT_MAX_NAME_BYTES = 1000 };

/* A file that a commit added, changed, renamed or deleted, against its first parent. */
typedef struct {
    const char *path;
    const char *old_path;      /* renamed from, or NULL */
    const char *added_include; /* the first it added, as written: <regex>; or NULL */
    guint include_line;
} BtTouchedFile;

/* What is known of a commit, apart from any build of it. */
typedef struct {
    const char *sha;
    const char *parents; /* separated by blanks, the first parent first */
    const char *subject;
    int64_t time_ms;       /* the committer's */
    int64_t first_seen_ms; /* if earlier than the start of any build that is stored */

    bool knows_files; /* else the next three say nothing */
    const BtTouchedFile *files;
    size_t file_count;
    const char *source_folder; /* this and the files' paths are from the repository's top */
} BtRevision;
#define BT_REVISION_INIT ((BtRevision){.time_ms = BT_UNKNOWN, .first_seen_ms = BT_UNKNOWN})

typedef struct {
    /* "update", "configure", "build", "test", "notes", "upload", "done", "timings", ... */
    const char *kind;
    BtDigest digest; /* of its bytes: storing the same part again changes nothing */
    BtMerge merge;
    bool finishes; /* nothing more belongs to this build */

    /* The build: `build_id` if that is known, else these four. Absent ones are "default". */
    int64_t build_id;
    const char *project, *site, *name, *stamp;

    const char *group; /* absent: "CI" */
    BtRevision revision;
    const char *branch, *default_branch, *repository_url;
    int64_t start_ms, end_ms;
    int64_t nominal_start_ms; /* used until a part has a real time: the stamp's */
    double seconds;           /* the build's total if it is stated; else start to end is taken */
    int64_t exit_code;
    bool failed; /* fails the build. An error among the diagnostics does so by itself. */

    const char *spec, *pipeline_id, *url, *runner;
    double queue_seconds;
    const char *host; /* a JSON object that describes the machine: the attributes of Site */

    const char *const *subprojects; /* those that it covers */
    const char *line;               /* the command that made it */
    const char *log;
    const char *details; /* a JSON object with whatever else this kind of part holds */
} BtPart;
#define BT_PART_INIT                                                                               \
    ((BtPart){.build_id = BT_UNKNOWN,                                                              \
              .revision = BT_REVISION_INIT,                                                        \
              .start_ms = BT_UNKNOWN,                                                              \
              .end_ms = BT_UNKNOWN,                                                                \
              .nominal_start_ms = BT_UNKNOWN,                                                      \
              .seconds = NAN,                                                                      \
              .exit_code = BT_UNKNOWN,                                                             \
              .queue_seconds = NAN})

/* The details of a part that lacks commands, since the launcher could not write their records. */
#define BT_LOST_RECORDS_MEMBER "\"lost_records\":true"
#define BT_LOST_RECORDS "{" BT_LOST_RECORDS_MEMBER "}"

/* The start of the details of a part that was copied from another dashboard. They continue with a
 * version, which the copies of one state of a build share, and with that build's `source_id`,
 * `run_start_ms` and `run_end_ms`. The copies of a stage are replaced by another version, or by the
 * original. */
#define BT_COPY_PREFIX "{\"copy\":"

/* The kinds of part that count as sections of a build that has none, as titles. NULL ends it. */
enum { BT_STAGES = 3 };
extern const char *const bt_stage_titles[BT_STAGES + 1];

/* Both extend the part's times to include a step. Either of its figures may be unknown. */
void bt_part_extend(BtPart *part, int64_t start_ms, int64_t end_ms);
void bt_part_cover(BtPart *part, int64_t start_ms, double seconds);

/* A longer pause between a build's parts, or between calls of its build tool, is a wait. */
enum { BT_LONGEST_PAUSE_MS = 10000 };

typedef struct {
    int64_t start_ms, end_ms;
    int64_t longest_pause_ms; /* that counts, if it comes right before this */
} BtPeriod;

/* The time in which any of the periods ran, or BT_UNKNOWN if there are none. Sorts them. */
int64_t bt_periods_elapsed_ms(GArray *periods);

/* What became of a part. */
typedef struct {
    int64_t build_id;
    bool duplicate;
    /* Unless 0, a BT_MERGE_UNATTACHED part was not stored: its steps from before this time are
     * those of `build_id`, an earlier build. BT_MAX_TIME_MS if all are. */
    int64_t new_since_ms;
} BtReceipt;
