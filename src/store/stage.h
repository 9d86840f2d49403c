/* One part's steps, held compactly in memory until the part ends. So parsing holds no lock, and
 * the rows can be written in key order. */
#pragma once

#include "base/digest.h"
#include "base/spool.h"
#include "model/header_sums.h"
#include "model/metric.h"
#include "store/blobs.h"
#include "store/evidence_stage.h"

typedef struct {
    const char *key;
    int32_t id;          /* in its job; 0 until that is known */
    int32_t uses;        /* by this part's rows */
    guint row;           /* of a target or a command: its index, from 1 */
    bool taken;          /* a command of this build has this key already */
    bool blank;          /* it is stored without a name and a source */
    guint last_link;     /* of those with this key that wrote anything: its index, from 1 */
    int64_t linked_size; /* the most that a link with this key wrote */
} BtStagedStep;

typedef struct BtStagedCommandTemplate {
    BtDigest digest; /* of `packed` */
    const char *packed;
    struct BtStagedCommandTemplate *folded; /* without the build's folders, as it is stored */
    int32_t id;
    bool used;
} BtStagedCommandTemplate;

/* What the rows of every kind of step begin with. */
typedef struct {
    BtStagedStep *step;
    BtStagedCommandTemplate *command_template;
    const char *numbers;
    guint numbers_size;
    guint position; /* in the part */
    int64_t start_ms;
} BtStagedRow;

typedef struct {
    BtStagedRow row;
    double seconds;
    int title_offset, depth;
    bool incomplete;
} BtStagedSection;

typedef struct {
    BtStagedRow row;
    int64_t commands, metrics[BT_COMMAND_METRICS], linked_size, compiled_size;
    int64_t stated[BT_COMMAND_METRICS], stated_size; /* for the target as a whole */
    bool failed;
} BtStagedTarget;

typedef struct {
    BtStagedRow row;
    const char *name, *source; /* its first output and its source, or "" */
    int64_t metrics[BT_COMMAND_METRICS], size, result, sources;
    bool rewritten;
} BtStagedCommand;

typedef struct {
    BtStagedRow row;
    double seconds;
    const BtBlob *output;
    int64_t output_blob; /* if it is stored already */
    int64_t sources;
    BtTestStatus status;
} BtStagedTest;

typedef struct {
    BtStagedRow row;
    double seconds, self_seconds;
    int64_t count;
} BtStagedHeader;

typedef struct {
    BtDiagnostic texts; /* all but its labels */
    const char *labels;
} BtStagedDiagnostic;

typedef struct {
    BtStepKind owner_kind;
    guint owner_position;
    const char *kind, *name, *type, *subproject, *sha1;
    int64_t size;
    const BtBlob *blob;
} BtStagedFile;

typedef struct {
    const char *source_dir, *binary_dir;
    GHashTable *steps[BT_STEP_KINDS]; /* key to BtStagedStep, for each kind */
    GHashTable *command_templates;    /* a set of BtStagedCommandTemplate, by digest */
    GArray *sections, *targets, *commands, *tests, *diagnostics, *files;
    BtHeaderSums *header_sums;   /* NULL until there is a header or a template */
    bool headers_overlap;        /* some are of traces that the build has already */
    GArray *headers, *templates; /* the most expensive of those, once the part has ended */
    BtEvidence *evidence;        /* or NULL */
    size_t test_bytes;           /* about how much memory `tests` take */
    BtSpool *spooled_tests;      /* those that did not fit, or NULL: see store/spooled_tests.h */
    GError *failure;             /* of that spool */
    BtBlobs *blobs;
    GStringChunk *texts;
    GString *key, *packed, *numbers; /* scratch */
} BtStage;

BtStage *bt_stage_new(void);
void bt_stage_free(BtStage *stage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtStage, bt_stage_free)

void bt_stage_folders(BtStage *stage, const char *source_dir, const char *binary_dir);
void bt_stage_section(BtStage *stage, const BtSection *section);
void bt_stage_target(BtStage *stage, const BtTarget *target);
void bt_stage_command(BtStage *stage, const BtCommand *command);
void bt_stage_test(BtStage *stage, const BtTest *test);
void bt_stage_header(BtStage *stage, const BtHeader *header);
void bt_stage_diagnostic(BtStage *stage, const BtDiagnostic *diagnostic);
void bt_stage_file(BtStage *stage, const BtFile *file, BtStepKind owner_kind, guint owner_position);
void bt_stage_evidence(BtStage *stage, const BtEvidence *evidence);

/* Each finds or adds one. */
BtStagedStep *bt_stage_step(BtStage *stage, BtStepKind kind, const char *key);
BtStagedCommandTemplate *bt_stage_command_template(BtStage *stage, const GString *packed);

/* Sorts pointers to rows by key, then by start. */
int bt_staged_compare(const void *a, const void *b);
/* Rows go in in the order of their steps' ids, which fills pages and touches each once. */
void bt_staged_sort_by_step(GArray *rows);
