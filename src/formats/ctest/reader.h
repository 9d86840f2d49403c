/* The state of one XML document, CTest's or JUnit's, and handlers for the elements that occur in
 * several parts. */
#pragma once

#include "formats/stream/layout.h"
#include "formats/xml.h"
#include "model/sink.h"

#include <jansson.h>
#include <stddef.h>

struct BtXmlReader {
    BtSink *sink;
    BtPart part;
    GStringChunk *part_text;
    json_t *details;
    json_t *record; /* the object in `details` that is being filled; borrowed */
    const char *source_dir, *binary_dir;
    bool gave_folders;

    GPtrArray *subprojects;
    GHashTable *subproject_numbers; /* by label, from 1 */
    const char *last_subproject;

    BtTarget target;
    GPtrArray *labels; /* of the target, test or failure; kept in `part_text` */

    /* The step that is being read. Its text and lists last until the next one begins. */
    GStringChunk *step_text;
    GArray *measurements, *outputs, *files;
    GPtrArray *buffers;
    BtCommand command;
    BtTest test;
    BtDiagnostic diagnostic;
    BtFile file;
    bool is_base64, is_compressed; /* the text that is being read */
    const char *context_before, *context_after;
    GString *gathered; /* a failure's command line, or a JUnit test's output */
    json_t *exact;     /* the fields of the last <?buildtrend?>, until its element closes */

    struct BtJunit *junit;        /* only for a JUnit report */
    struct BtCtestUnread *unread; /* only for unread.c, which has no sink */
};

/* A rule's tag that names a member of the reader, and the member that a tag names. */
#define BT_CTEST_FIELD(member) offsetof(BtXmlReader, member)
static inline void *bt_ctest_field(BtXmlReader *reader, size_t tag)
{
    return (char *)reader + tag;
}

/* A rule for an element whose text `handler` puts into a member of the reader. */
#define BT_CTEST_TEXT(name, handler, member)                                                       \
    {                                                                                              \
        name, NULL, handler, NULL, BT_CTEST_FIELD(member)                                          \
    }

/* ctest.c */
/* Reads a document with a root among `rules`, and gives it to `sink` as one part. */
bool bt_ctest_read(BtInput *input, const BtXmlRule *rules, int64_t most_bytes,
                   struct BtJunit *junit, BtSink *sink, GError **error);
BtXmlHandler bt_ctest_open_site;
bool bt_ctest_reads_part(const char *element); /* a child of Site */
void bt_ctest_read_stamp(BtPart *part);        /* for the group and the nominal start */

/* fields.c */
BtXmlHandler bt_ctest_part_word; /* without the blanks around it */
BtXmlHandler bt_ctest_part_text, bt_ctest_step_text, bt_ctest_epoch;
BtXmlHandler bt_ctest_any_number; /* a text that is no number leaves it unknown */
BtXmlHandler bt_ctest_elapsed_minutes;
BtXmlHandler bt_ctest_record_text; /* into `record`, under the element's name in snake case */
/* Copies text, which may be NULL, for the length of the step. */
const char *bt_ctest_keep(BtXmlReader *reader, const char *text);
/* The same for the length of the part, without the blanks around it; NULL if that is all. */
const char *bt_ctest_keep_word(BtXmlReader *reader, const char *text);
/* "CmakeBuild" as "cmake_build", for the length of the step. */
const char *bt_ctest_snake_case(BtXmlReader *reader, const char *name);
/* The array `name` of `details`, which is made at the first call. */
json_t *bt_ctest_detail_list(BtXmlReader *reader, const char *name);
/* Begins a new `record` at the end of that array. */
void bt_ctest_begin_record(BtXmlReader *reader, const char *list);
void bt_ctest_begin_step(BtXmlReader *reader);
/* Call it before a measurement, label, output or file is added. Fails the element past a limit. */
bool bt_ctest_has_room(const BtXmlReader *reader, const BtXmlElement *element);

typedef struct {
    const char *meaning; /* for messages */
    double scale;        /* from the file's unit to ours */
    int64_t least, most;
} BtCtestUnit;
extern const BtCtestUnit bt_ctest_epoch_ms, bt_ctest_duration_seconds, bt_ctest_duration_ms,
    bt_ctest_bytes, bt_ctest_whole_number;
/* Leaves *out alone if `text` is NULL or blank. `name` is what the file calls the value. */
bool bt_ctest_number(const char *name, const char *text, const BtCtestUnit *unit, int64_t *out,
                     GError **error);

/* exact_read.c; see formats/ctest/exact.h. */
BtXmlHandler bt_ctest_note_exact;
BtXmlHandler bt_ctest_give_exact_step; /* its tag is a BtRecordKind */
#define BT_CTEST_EXACT                                                                             \
    {                                                                                              \
        "?buildtrend", NULL, bt_ctest_note_exact                                                   \
    }
/* Applies `exact`, if there is one, to `value`, for the length of the step. */
bool bt_ctest_make_exact(BtXmlReader *reader, BtRecordKind kind, void *value, GError **error);
/* The same, and then gives the step to the sink. */
void bt_ctest_give(BtXmlReader *reader, BtRecordKind kind, void *step, GError **error);

/* labels.c */
extern const BtXmlRule bt_ctest_subproject_rules[], bt_ctest_label_rules[],
    bt_ctest_part_label_rules[];
BtXmlHandler bt_ctest_open_subproject;
/* Ends `list` with NULL, just past its length. */
const char *const *bt_ctest_list(GPtrArray *list);
/* The subproject that covers the whole file, if there is one. */
const char *bt_ctest_sole_subproject(const BtXmlReader *reader);
/* That, or else the first one that is among `labels`. */
const char *bt_ctest_labelled_subproject(const BtXmlReader *reader);

/* encoding.c */
BtXmlHandler bt_ctest_read_encoding; /* from the attributes */
/* The bytes that an element's text stands for, which last for the step. With `damage`, content
 * that is only damaged sets that, and not the element's error. */
bool bt_ctest_decode(BtXmlReader *reader, const BtXmlElement *element, const void **bytes,
                     size_t *size, GError **damage);

/* measurements.c */
extern const BtXmlRule bt_ctest_measurement_rules[];
BtXmlHandler bt_ctest_open_measurement;

/* commands.c */
extern const BtXmlRule bt_ctest_command_rules[];

/* One file for each. */
extern const BtXmlRule bt_ctest_build_rules[], bt_ctest_configure_rules[], bt_ctest_testing_rules[],
    bt_ctest_update_rules[];
BtXmlHandler bt_ctest_close_update;
/* From an update's details, which lend the revision its texts, as `texts` does. */
void bt_ctest_read_revision(const json_t *details, GStringChunk *texts, BtRevision *revision);

/* files.c */
extern const BtXmlRule bt_ctest_notes_rules[], bt_ctest_upload_rules[];
