/* Steps wait in a spool, in the stream's encoding. Memory holds only what matching needs. */
#pragma once

#include "base/each.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "formats/join.h"
#include "formats/stream/layout.h"
#include "model/header_sums.h"
#include "model/key.h"

typedef struct {
    const char *name, *kind, *source_dir, *binary_dir;
    const char *folder;     /* absolute; only of a local file that marks a build folder's top */
    const char *report_dir; /* the folder of a JUnit file */
    BtSource source;
    guint first, end; /* its records, of which the last is its part */
    BtDigest digest;
    int64_t start_ms, end_ms, modified_ms;
    double seconds;
    bool is_copy, left_out, has_stale;
    bool has_sibling; /* it is at the top of one of several build folders that lie side by side */
} BtJoinInput;

enum { BT_JOIN_NONE = G_MAXINT };
enum { BT_JOIN_SLACK_MS = 2000 }; /* CTest's, timings' and some file systems' times are coarse */

/* The records of one command or test form a chain, which its best record leads. */
typedef struct {
    int64_t offset, start_ms, duration_ms;
    /* Of a command: the keys of its outputs, each closed by a NUL, and then an empty one. With no
     * outputs, whatever else identifies it. Of a test or a target: its name. */
    const char *keys;
    guint input;
    guint more; /* how many tests behind it in the spool it also stands for; its times span all */
    guint line, run, goals; /* hashes; the last two are the launcher's, or 0 */
    guint next;             /* in its chain */
    guint earlier;          /* the leader that had its key before it */
    BtRecordKind kind : 8;
    guint sources : BT_SOURCES;
    bool writes : 1;   /* its keys are outputs */
    bool encloses : 1; /* see bt_command_encloses */
    bool prepares : 1; /* it configures or generates */
    bool runs_tests : 1;
    bool compiles : 1;
    bool failed : 1;
    bool stops_make : 1; /* Make starts nothing more after this failure, unless it expects it */
    bool is_probe : 1;   /* its failure does not fail the build */
    bool follows : 1;    /* it is in a chain that another leads */
    bool repeats : 1;    /* and its source is in that chain already */
    bool left_out : 1;
    bool runs_build : 1; /* an inner one, whose log is among the inputs */
} BtJoinRecord;

struct BtJoin {
    BtRecordSink taker; /* takes the steps of the input that is being read */
    BtSink *sink;
    BtSpool *spool;
    int64_t next_offset; /* behind the step that was last loaded */
    GArray *inputs, *records;
    GStringChunk *texts;
    GString *scratch;
    char *reports_dir; /* the one that has all the folders with JUnit files */
    GPtrArray *loaded; /* the memory of what bt_join_load has given */
    GHashTable *digests;
    GError *failure;                     /* of the spool */
    const BtJoinRecord *followed;        /* the leader that bt_join_follow last found */
    BtHeaderSums *headers, *new_headers; /* the latter of the input that is being read */

    BtJoinInput reading;
    char *common_dir; /* holds every command's working folder */
    /* The folder that was imported, else the current one; until a trace comes. */
    const char *searched_dir;
    const char *source_dir, *binary_dir;
    guint resolved_inputs; /* how many there were then, or BT_JOIN_NONE before */
    bool is_local; /* an input is a file on this machine, so the build's other files may be read */
    int64_t since_ms;        /* when the newest build began, if that is known */
    int64_t stored_until_ms; /* what ended before this is in an earlier build; or unknown */
    guint stale;             /* how many records were left out */
    guint owner;             /* one of its inputs, or BT_JOIN_NONE */
    bool owner_has_times;

    /* Each gives the newest leader's index plus one. */
    GHashTable *commands, *tests, *tails;
    BtSource tails_source; /* `tails` has the ends of the keys of better sources than this */
};

static inline BtJoinRecord *bt_join_record(const BtJoin *join, guint index)
{
    return &g_array_index(join->records, BtJoinRecord, index);
}

static inline guint bt_join_index(const BtJoin *join, const BtJoinRecord *record)
{
    return (guint)(record - bt_join_record(join, 0));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declared */
#define BT_EACH_IN_CHAIN(it, join, first)                                                          \
    for (const BtJoinRecord *it = (first); it;                                                     \
         it = it->next == BT_JOIN_NONE ? NULL : bt_join_record(join, it->next))
#define BT_EACH_OF_INPUT(it, join, input)                                                          \
    for (BtJoinRecord *it = bt_join_record(join, (input)->first);                                  \
         it < bt_join_record(join, (input)->end); it++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline BtJoinInput *bt_join_input(const BtJoin *join, guint index)
{
    return &g_array_index(join->inputs, BtJoinInput, index);
}

static inline BtJoinInput *bt_join_input_of(const BtJoin *join, const BtJoinRecord *record)
{
    return bt_join_input(join, record->input);
}

/* The best source that reported it. */
static inline BtSource bt_join_source(const BtJoinRecord *record)
{
    return (BtSource)g_bit_nth_lsf(record->sources, -1);
}

static inline int64_t bt_join_end_ms(const BtJoinRecord *record)
{
    return bt_known(record->start_ms) ? bt_add_known(record->start_ms, record->duration_ms)
                                      : BT_UNKNOWN;
}

static inline bool bt_join_is_live(const BtJoinRecord *record, BtRecordKind kind)
{
    return record->kind == kind && !record->left_out;
}

/* In a folder, and so perhaps left over from an earlier build. */
static inline bool bt_join_was_found(const BtJoinInput *input)
{
    return bt_known(input->modified_ms);
}

/* hold.c. The step lasts until bt_join_unload. NULL after a failure, which join->failure keeps. */
void *bt_join_load(BtJoin *join, const BtJoinRecord *record);
void bt_join_unload(BtJoin *join);
/* Gives each test a record of its own, if several sources have tests. Only while none is chained.
 */
void bt_join_separate_tests(BtJoin *join);
/* Shortens *common_dir, which may be NULL at first, until it holds `folder` too. */
void bt_join_narrow_dir(char **common_dir, const char *folder);
void bt_join_leave_out(BtJoin *join, BtJoinInput *input);
/* Holds the input's records, or none. */
bool bt_join_read(BtJoin *join, const BtFormat *format, BtInput *input, BtJoinInput reading,
                  GError **error);

/* owner.c: finds the build that the unattached inputs belong to, and leaves the other owners out.
 */
void bt_join_choose_owner(BtJoin *join);
/* When the unattached inputs last saw a file written. */
int64_t bt_join_last_activity(const BtJoin *join);

/* match.c */
void bt_join_choose_folders(BtJoin *join, const char *folder);
/* Of the commands from the record at `first` on. */
void bt_join_make_keys(BtJoin *join, guint first);
/* Chains a command or a test to its leader, or else makes it one. Better sources must come first.
 */
void bt_join_match(BtJoin *join, BtJoinRecord *record);
/* Chains the records of the second input to those of the first that they repeat. */
void bt_join_pair_repeats(BtJoin *join);

/* resolve.c: matches the records of an input, but for those of earlier builds. */
void bt_join_place(BtJoin *join, BtJoinInput *input);

/* merge.c: gives `into` the fields of `from` that it lacks, and returns whether there were any. */
bool bt_join_fill(const BtLayout *layout, void *into, const void *from);
/* Loads a record that leads, and merges those that follow it. It is as for bt_join_load. */
void *bt_join_load_merged(BtJoin *join, const BtJoinRecord *leader);

/* give.c. Gives the input that was just read to the sink, as a build of its own. */
bool bt_join_forward(BtJoin *join, const BtPart *part, GError **error);

/* wall.c: sets the part's start, end and seconds. */
void bt_join_time(const BtJoin *join, BtPart *part);

/* nested.c. If two of Ninja's logs name one output, gives the inner logs their build folders, and
 * returns whether keys must be made anew. */
bool bt_join_place_inner_logs(BtJoin *join);
/* If the CMake module describes several build folders, none of which holds the others, takes the
 * folder that holds them all for the build's. So keys begin with their own folder's name. */
void bt_join_place_siblings(BtJoin *join);
/* Marks the commands that ran an inner build as enclosing others. */
void bt_join_find_enclosing(BtJoin *join);
