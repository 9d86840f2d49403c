/* A command template holds the texts of a command that tend to be the same in the next build.
 * Targets and tests have one too. They are stored in the table `forms`. Only this module knows how
 * a step is split into a command template and numbers, and rebuilt from them. */
#pragma once

#include "model/step.h"
#include "store/db.h"
#include "store/template.h"

/* In the order of the table's columns. */
typedef enum {
    BT_TEMPLATE_ROLE,
    BT_TEMPLATE_TARGET,
    BT_TEMPLATE_SUBPROJECT,
    BT_TEMPLATE_LANGUAGE,
    BT_TEMPLATE_CONFIG,
    BT_TEMPLATE_LINE,
    BT_TEMPLATE_FOLDER,
    BT_TEMPLATE_NAME,
    BT_TEMPLATE_SOURCE,
    BT_TEMPLATE_OUTPUTS,
    BT_TEMPLATE_LABELS,
    BT_TEMPLATE_MEASUREMENTS,
    BT_TEMPLATE_FIELDS,
} BtCommandTemplateField;

#define BT_TEMPLATE_COLUMNS                                                                        \
    "role, target, subproject, language, config, line, folder, name, source, outputs, labels, "    \
    "measurements"

typedef struct {
    const char *field[BT_TEMPLATE_FIELDS]; /* as in store/template.h, or NULL */
} BtCommandTemplate;

/* In memory a command template is one run of bytes, so that it can be hashed. These replace
 * `packed`, and append to `numbers`. A command's template leaves its first output and its source to
 * the step, and a test's leaves its name if that is `key`. */
void bt_command_template_of_target(GString *packed, const BtTarget *target);
void bt_command_template_of_command(GString *packed, GString *numbers, const BtCommand *command);
void bt_command_template_of_test(GString *packed, GString *numbers, const BtTest *test,
                                 const char *key);
/* Packs `command_template` again, with the build's folders taken out of it. */
void bt_command_template_fold(GString *packed, const BtCommandTemplate *command_template,
                              const BtSlots *folders);
/* The fields point into `packed`. */
BtCommandTemplate bt_command_template_unpack(const char *packed);

/* Rebuilds steps. What it fills in is lent until its next call. */
typedef struct BtCommandTemplateReader BtCommandTemplateReader;

BtCommandTemplateReader *bt_command_template_reader_new(void);
void bt_command_template_reader_free(BtCommandTemplateReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtCommandTemplateReader, bt_command_template_reader_free)

void bt_command_template_reader_set_folders(BtCommandTemplateReader *reader, const char *source_dir,
                                            const char *binary_dir);
/* Keeps the command template in the row's next columns: its id, then BT_TEMPLATE_COLUMNS. */
void bt_command_template_reader_add(BtCommandTemplateReader *reader, BtRows *rows);

void bt_command_template_read_target(BtCommandTemplateReader *reader, int64_t template_id,
                                     BtTarget *target);
/* `step` has the name and source templates of the command's step, and `size` is its total. */
void bt_command_template_read_command(BtCommandTemplateReader *reader, int64_t template_id,
                                      const BtCommandTemplate *step, int64_t size, BtValue numbers,
                                      BtCommand *command);
void bt_command_template_read_test(BtCommandTemplateReader *reader, int64_t template_id,
                                   BtValue numbers, BtTest *test);

/* Of the measurements in a command template's field, which may be NULL. NULL-terminated. */
char **bt_command_template_numeric_names(const char *measurements);

/* Whether the measurement's value is among the numbers rather than in the command template. */
static inline bool bt_measurement_is_packed(const char *type)
{
    return !type || !*type || g_str_has_prefix(type, "numeric");
}
