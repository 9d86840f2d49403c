/* A form is the text of a target, command or test: what tends to be the same in the next build.
 * This is the one place that knows how a step is split into a form and numbers, and put together.
 */
#pragma once

#include "model/step.h"
#include "store/db.h"
#include "store/template.h"

/* In the order of the table's columns. */
typedef enum {
    BT_FORM_ROLE,
    BT_FORM_TARGET,
    BT_FORM_SUBPROJECT,
    BT_FORM_LANGUAGE,
    BT_FORM_CONFIG,
    BT_FORM_LINE,
    BT_FORM_FOLDER,
    BT_FORM_NAME,
    BT_FORM_SOURCE,
    BT_FORM_OUTPUTS,
    BT_FORM_LABELS,
    BT_FORM_MEASUREMENTS,
    BT_FORM_FIELDS,
} BtFormField;

#define BT_FORM_COLUMNS                                                                            \
    "role, target, subproject, language, config, line, folder, name, source, outputs, labels, "    \
    "measurements"

typedef struct {
    const char *field[BT_FORM_FIELDS]; /* templates, or NULL */
} BtForm;

/* In memory a form is one run of bytes, so that it can be hashed. These replace `packed`, and
 * append to `numbers`. A command's form leaves its first output and its source to the step,
 * and a test's leaves its name if that is `key`. */
void bt_form_of_target(GString *packed, const BtTarget *target);
void bt_form_of_command(GString *packed, GString *numbers, const BtCommand *command);
void bt_form_of_test(GString *packed, GString *numbers, const BtTest *test, const char *key);
/* Packs `form` again, with the build's folders taken out of it. */
void bt_form_fold(GString *packed, const BtForm *form, const BtSlots *folders);
/* The fields point into `packed`. */
BtForm bt_form_unpack(const char *packed);

/* Puts steps together again. What it fills in is lent until its next call. */
typedef struct BtFormReader BtFormReader;

BtFormReader *bt_form_reader_new(void);
void bt_form_reader_free(BtFormReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtFormReader, bt_form_reader_free)

void bt_form_reader_set_folders(BtFormReader *reader, const char *source_dir,
                                const char *binary_dir);
/* Keeps the form in the row's next columns: its id, then BT_FORM_COLUMNS. */
void bt_form_reader_add(BtFormReader *reader, BtRows *rows);

void bt_form_read_target(BtFormReader *reader, int64_t form_id, BtTarget *target);
/* `step` has the name and source templates of the command's step, and `size` is its total. */
void bt_form_read_command(BtFormReader *reader, int64_t form_id, const BtForm *step, int64_t size,
                          BtValue numbers, BtCommand *command);
void bt_form_read_test(BtFormReader *reader, int64_t form_id, BtValue numbers, BtTest *test);

/* Of the measurements in a form's field, which may be NULL. NULL-terminated. */
char **bt_form_numeric_names(const char *measurements);

/* Whether the measurement's value is among the numbers rather than in the form. */
static inline bool bt_form_packs(const char *type)
{
    return !type || !*type || g_str_has_prefix(type, "numeric");
}
