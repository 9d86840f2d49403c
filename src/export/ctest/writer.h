/* What the files of this folder share. Each step is written as CTest would show it, in a form that
 * CDash takes, and then with whatever that form loses: see formats/ctest/exact.h. */
#pragma once

#include "base/text.h"
#include "formats/ctest/exact.h"
#include "store/files.h"
#include "store/steps.h"

typedef struct {
    BtStore *store;
    const BtBuild *build;
    GPtrArray *files;       /* BtStoredFile */
    GHashTable *step_files; /* by owner, each a GPtrArray of those */
    GPtrArray *subprojects; /* their names */

    /* The document that is being written. */
    const BtPart *part; /* with the times that it shows, which are known */
    const char *name;
    int fd;
    GString *xml;  /* not yet written */
    GError *error; /* the first; the writers stop once there is one */
} BtCtestWriter;

/* xml.c. Text that is NULL is written as empty. */
void bt_ctest_put_attribute(GString *xml, const char *name, const char *text);
void bt_ctest_put_number_attribute(GString *xml, const char *name, int64_t number);
void bt_ctest_put_element(GString *xml, const char *name, const char *text);
void bt_ctest_put_number(GString *xml, const char *name, int64_t number);
void bt_ctest_put_base64(GString *xml, const void *bytes, size_t size);
/* As text where XML can hold it, else packed. */
void bt_ctest_put_bytes(GString *xml, const char *name, const void *bytes, size_t size);
void bt_ctest_put_measurement(GString *xml, const BtMeasurement *measurement);
/* "cmake_build" as "CmakeBuild". */
char *bt_ctest_camel_case(const char *name);
/* Writes the labels, and the subproject as one more, since that is how CDash assigns steps.
 * Returns the list that was written, which borrows its texts. */
const char **bt_ctest_put_labels(GString *xml, const char *const *labels, const char *subproject);
/* For `shown`. */
const char *bt_ctest_shown_subproject(const BtCtestWriter *writer);
/* Takes `failure`, which may be NULL. */
void bt_ctest_note_failure(BtCtestWriter *writer, GError *failure);
/* Writes the text out once there is much of it. False after any failure. */
bool bt_ctest_flush(BtCtestWriter *writer, bool all);

/* files.c */
void bt_ctest_index_files(BtCtestWriter *writer);
/* The BtFile of a test or a command, with their bytes. */
GArray *bt_ctest_load_files(BtCtestWriter *writer, BtStepKind kind, int64_t position);
bool bt_ctest_has_files(const BtCtestWriter *writer, bool notes);
void bt_ctest_write_notes(BtCtestWriter *writer);
void bt_ctest_write_uploads(BtCtestWriter *writer);

/* commands.c */
bool bt_ctest_is_configuring(const BtCommand *command);
void bt_ctest_write_configure_commands(BtCtestWriter *writer);
void bt_ctest_write_build_commands(BtCtestWriter *writer);

/* One file for each. */
void bt_ctest_write_diagnostics(BtCtestWriter *writer);
void bt_ctest_write_tests(BtCtestWriter *writer);

/* parts.c: all that is inside the part's own element. */
void bt_ctest_write_update(BtCtestWriter *writer);
void bt_ctest_write_configure(BtCtestWriter *writer);
void bt_ctest_write_build(BtCtestWriter *writer);
void bt_ctest_write_testing(BtCtestWriter *writer);
void bt_ctest_write_done(BtCtestWriter *writer);
