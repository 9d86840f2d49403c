/* The things that are timed inside a build, as readers give them and as the store gives them back.
 *
 * Everything is lent for the length of a call. Text is UTF-8 and NULL when absent; lists of text
 * end with NULL and may be NULL when empty. Numbers are BT_UNKNOWN or NAN when absent, so start
 * from the BT_*_INIT values. Readers leave out `position`, and `key` unless the input states it. */
#pragma once

#include "base/number.h"

/* Stored as numbers: add at the end. */
typedef enum {
    BT_STEP_BUILD,
    BT_STEP_SECTION,
    BT_STEP_TARGET,
    BT_STEP_COMMAND,
    BT_STEP_TEST,
    BT_STEP_HEADER,
    BT_STEP_TEMPLATE,
    BT_STEP_KINDS, /* how many there are */
} BtStepKind;

/* What may tell of a command or a test, the most trusted first. Stored as bits: add at the end. */
typedef enum {
    BT_SOURCE_OWNER, /* a part that names its build, such as CTest's */
    BT_SOURCE_JUNIT, /* before instrumentation, which has less to say of a test */
    BT_SOURCE_INSTRUMENTATION,
    BT_SOURCE_LAUNCHER,
    BT_SOURCE_BUILD_STATS,
    BT_SOURCE_NINJA,
    BT_SOURCE_TABLE,
    BT_SOURCE_TRACE,
    BT_SOURCES,
} BtSource;

/* Above those bits, a command's `sources` tell of the figures that it has from a lesser source than
 * its best: three bits each for the BtSource of its costs and of its size, and one for its start.
 * With these, the column is full. */
enum {
    BT_COSTS_SOURCE_SHIFT = BT_SOURCES,
    BT_SIZE_SOURCE_SHIFT = BT_SOURCES + 3,
    BT_START_IS_BORROWED = 1 << (BT_SOURCES + 6),
};

/* A client may send any number. */
static inline bool bt_sources_are_sound(int64_t sources)
{
    return sources > 0 && sources < BT_START_IS_BORROWED << 1 && sources % (1 << BT_SOURCES) != 0;
}

typedef enum { BT_TEST_PASSED, BT_TEST_FAILED, BT_TEST_NOT_RUN } BtTestStatus;

/* NULL-terminated, and indexed by the enums above. */
extern const char *const bt_step_kind_names[];
extern const char *const bt_test_status_names[];
/* NULL-terminated. */
extern const char *const bt_target_type_names[];
extern const char *const bt_command_kind_names[];

typedef struct {
    const char *name;
    const char *type; /* as CTest spells it, such as "numeric/double"; may be empty */
    const char *text; /* the value exactly as it was submitted */
} BtMeasurement;

typedef struct {
    const char *name;
    int64_t size; /* bytes */
} BtOutput;

typedef struct {
    /* "upload", "url" (the content is the address), "note", "graph" or "part" (one kept unread);
     * of a step: "attachment", "image", "stdout" or "stderr". */
    const char *kind;
    const char *name;
    const char *type; /* a media type or an upload type, if the sender gave one */
    const void *bytes;
    size_t size;
    const char *subproject; /* NULL for that of its part, and empty for none */
} BtFile;

typedef struct {
    const char *key; /* the titles from the top level down, joined by '/' */
    const char *title;
    int depth;
    int64_t start_ms; /* since 1970, as all start times are */
    double seconds;
    bool incomplete; /* still open when the job ended */
} BtSection;
#define BT_SECTION_INIT ((BtSection){.start_ms = BT_UNKNOWN, .seconds = NAN})

typedef struct {
    const char *name;
    const char *cmake_type; /* such as "STATIC_LIBRARY" */
    const char *subproject;
    const char *const *labels;
    /* The store adds these up from the target's commands. */
    int64_t position, commands, duration_ms, cpu_ms, peak_rss, page_faults, size;
    bool failed;
    /* A reader has set `failed`, `size` and the metrics that model/metric.c marks as stated. They
     * stand where no command gives one. */
    bool has_totals;
} BtTarget;

typedef struct {
    const char *key;
    int64_t position;
    /* "compile", "link", "custom", "install", "configure", "generate", or one that encloses
     * others: "cmake_build", "cmake_install", "ctest", "build". */
    const char *kind;
    const char *target, *subproject, *source, *language, *config, *line, *working_dir;
    int64_t start_ms, duration_ms, cpu_ms, peak_rss, result;
    int64_t page_faults; /* minor ones */
    int64_t sources;     /* a bit for each BtSource that was joined; unknown for a host's own */
    const BtOutput *outputs;
    const BtMeasurement *measurements;
    const BtFile *files;
    const struct BtLaunch *launch; /* none or one */
    size_t output_count, measurement_count, file_count, launch_count;
    bool rewritten; /* the store sets this if a later link of the build wrote the same file */
} BtCommand;
#define BT_COMMAND_INIT                                                                            \
    ((BtCommand){.start_ms = BT_UNKNOWN,                                                           \
                 .duration_ms = BT_UNKNOWN,                                                        \
                 .cpu_ms = BT_UNKNOWN,                                                             \
                 .sources = BT_UNKNOWN,                                                            \
                 .page_faults = BT_UNKNOWN,                                                        \
                 .peak_rss = BT_UNKNOWN,                                                           \
                 .result = BT_UNKNOWN})

typedef struct {
    const char *name;
    const char *key;   /* only the store gives it: see store/test_keys.h */
    const char *suite; /* JUnit's, which may be empty */
    int64_t position;
    BtTestStatus status;
    const char *details; /* why, as CDash words it: "Completed (Timeout)", "Disabled" */
    const char *subproject, *path, *line;
    const char *const *labels;
    int64_t start_ms;
    double seconds;
    const BtMeasurement *measurements; /* every one, in the order sent, CTest's own too */
    const BtFile *files;
    size_t measurement_count, file_count;
    const void *output; /* any bytes; the store gives back `output_blob` in their place */
    size_t output_size;
    int64_t output_blob;
    int64_t sources; /* as a command's */
} BtTest;
#define BT_PASSED_ON_RETRY "Passed on retry" /* the details of a test that failed at first */
/* The details of a test whose time is that of one iteration, and so no part of any other time. */
#define BT_BENCHMARK "Benchmark"
#define BT_TEST_INIT                                                                               \
    ((BtTest){                                                                                     \
        .start_ms = BT_UNKNOWN, .seconds = NAN, .output_blob = BT_UNKNOWN, .sources = BT_UNKNOWN})

/* What a header or a template cost the compiler. Those with the same kind and key add up. */
typedef struct {
    BtStepKind kind; /* BT_STEP_HEADER or BT_STEP_TEMPLATE */
    const char *key; /* a path or a name, which readers give too */
    double seconds;  /* with all that it included or instantiated */
    double self_seconds;
    int64_t count;
} BtHeader;
#define BT_HEADER_INIT ((BtHeader){.seconds = NAN, .self_seconds = NAN, .count = BT_UNKNOWN})

/* An error or a warning: a line matched in the log, or a launcher's report on one command. */
typedef struct {
    int64_t position;
    bool is_error;
    const char *subproject, *source;
    int64_t source_line, log_line;
    const char *text;    /* the matched line, or the command's standard error */
    const char *context; /* the log around it with that line, or the command's standard output */
    const char *target, *language, *output, *output_type, *line, *working_dir, *exit_condition;
    const char *const *labels;
} BtDiagnostic;
#define BT_DIAGNOSTIC_INIT ((BtDiagnostic){.source_line = BT_UNKNOWN, .log_line = BT_UNKNOWN})

/* NAN unless its text is a finite decimal number and its type is numeric or not stated. */
double bt_measurement_number(const BtMeasurement *measurement);
bool bt_test_is_benchmark(const BtTest *test);
/* One of bt_target_type_names. */
const char *bt_target_type(const char *cmake_type);
/* Whether a command of this kind spans others, so that adding it would count them twice. */
bool bt_command_encloses(const char *kind);
/* The sum of the known sizes of its outputs. A file counts only for the last link to write it. */
int64_t bt_command_size(const BtCommand *command);
