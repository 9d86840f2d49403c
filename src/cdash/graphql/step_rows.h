/* The rows that steps.c loads and step_fields.c reads. */
#pragma once

#include "cdash/graphql/model.h"

/* The start of every row that has others below it. */
typedef struct {
    int64_t id;
    BtCdashBuild *build;
} Step;

typedef struct {
    Step step;
    const char *name, *type;
    int64_t duration_ms;
    BtCdashRows labels;
} Target;

typedef struct {
    Step step;
    const char *kind, *line, *working_dir, *source, *language, *config, *target;
    int64_t start_ms, duration_ms, result;
    BtCdashRows measurements, outputs;
} Command;

typedef struct {
    Step step;
    const char *name, *status, *details, *path, *line;
    int64_t start_ms, output_blob;
    double seconds;
    BtCdashRows labels, measurements;
} Test;

typedef struct {
    int64_t id;
    const char *name, *type, *text;
    const Test *attached_to;
} Measurement;

typedef struct {
    int64_t id;
    const char *name;
    int64_t size;
} Output;

typedef struct {
    int64_t id;
    const char *type;
    BtDiagnostic it;
    BtCdashRows labels;
} Diagnostic;

typedef struct {
    int64_t id;
    const char *key, *title;
    int64_t depth, start_ms;
    double seconds;
} Section;

typedef struct {
    int64_t id, size, blob, test_id;
    const char *kind, *name, *sha1;
} File;
