/* What a build recorded besides times: each compile's inputs, its compiler and its cache result,
 * and the machine. A compile whose evidence is the same in two builds did the same work. */
#pragma once

#include "base/number.h"

/* One #include line, Fortran's `include` or `use`. A condition may have hidden it. */
typedef struct {
    const char *name; /* as written, with its delimiters: <regex>, "util.h"; a module is bare */
    guint line;
} BtInclude;

/* A file as one build read it. */
typedef struct {
    const char *path; /* as bt_header_key gives it, so absolute only outside the project */
    uint64_t hash;    /* of its content; 0 if that is not known */
    int64_t size;
    const BtInclude *includes;
    size_t include_count;
} BtInputFile;

typedef struct {
    const char *name;    /* the real program behind any wrapper, without its folder: "g++-12" */
    const char *version; /* the first line of what it says of itself; may be NULL */
    uint64_t hash;       /* of the program's content, which can change under one version; or 0 */
} BtCompiler;

/* Stored as numbers: add at the end. */
typedef enum {
    BT_CACHE_UNKNOWN,
    BT_CACHE_UNUSED, /* it is known to have run without a compiler cache */
    BT_CACHE_MISS,
    BT_CACHE_HIT,
} BtCacheResult;

typedef struct {
    const char *key; /* the command's, from bt_command_key. Readers give it */
    int32_t step;    /* the id of that key in the job, which the store gives back in its place */
    guint set;       /* its inputs, the source among them: an index into `sets`, or 0 */
    guint compiler;  /* an index into `compilers`, or 0 */
    BtCacheResult cache;
    /* The store works these out. The hash is of the inputs' contents, whatever their paths and
     * order; it is 0 if there is no set, or if the content of one of its files is not known. */
    uint64_t inputs_hash;
    int64_t input_bytes;
} BtCommandEvidence;

typedef struct {
    const char *cpu_model; /* may be NULL */
    int64_t cores;         /* that the build could use; BT_UNKNOWN, like the others, if not known */
    int64_t job_slots;     /* as the build tool was told, not as it was seen to use them */
    int64_t memory;        /* bytes */
} BtMachine;

/* What the launcher noted of one command, from which an import gathers the evidence. Text may be
 * NULL. No sink but the join's looks at it. */
typedef struct BtLaunch {
    const char *run;        /* the same for the commands of one call of Make or Ninja */
    const char *goals;      /* what that call was asked to make */
    const char *on_failure; /* what Make does after this command fails: "stop" or "continue" */
    const char *host;       /* its name */
    const char *compiler, *compiler_version, *compiler_hash;
    const char *depfile;                 /* as the command line has it */
    const char *depfile_copy;            /* a path on this machine */
    int64_t depfile_copy_size, start_us; /* both tell that the copy is of this run */
    BtCacheResult cache;
    BtMachine machine;
} BtLaunch;

/* Index 0 of `files`, `sets` and `compilers` is NULL, and so is any that this build does not use.
 */
typedef struct {
    GArray *commands;     /* BtCommandEvidence */
    GPtrArray *files;     /* BtInputFile */
    GPtrArray *sets;      /* GBytes from bt_input_set_pack, of indices into `files` */
    GPtrArray *compilers; /* BtCompiler */
    BtMachine machine;
} BtEvidence;

/* `files` has `count` indices in ascending order. */
GBytes *bt_input_set_pack(const guint *files, guint count);
/* Replaces `files`, an array of guint, with those indices. */
void bt_input_set_unpack(GBytes *set, GArray *files);
