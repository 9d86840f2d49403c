/* Stored texts are templates, so that they stay the same when the checkout moves, and so that all
 * the commands of a target share one command line. Control characters stand for what varies:
 * 1 the source folder, 2 the build folder, 3 the step's first output, 4 its source. 5 ends each
 * item of a list, and 6 escapes a character from 1 to 6, which follows it raised by 16. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    BT_SLOT_SOURCE_DIR = 1,
    BT_SLOT_BINARY_DIR,
    BT_SLOT_NAME,
    BT_SLOT_SOURCE,
    BT_SLOT_LIMIT,
} BtSlot;

typedef struct {
    const char *text[BT_SLOT_LIMIT]; /* NULL where there is none */
} BtSlots;

void bt_template_append(GString *out, const char *text);
void bt_template_append_item(GString *out, const char *text);
/* The template of a NULL-terminated list; NULL if it is empty. */
char *bt_template_from_list(const char *const *items);
/* Puts slots in place of their texts, from byte `from` on. Expanding gives the same text back. */
void bt_template_fold(GString *stored, size_t from, const BtSlots *slots);
/* Version 1 of the store also took a folder's text in the middle of a name for that folder. Folds
 * such a template again. With `whole_names`, a folder does not match a sibling either, such as
 * /a/b-old. */
void bt_template_refold(GString *stored, const BtSlots *folders, bool whole_names);

/* Appends the text or the list's next item, without a NUL, and returns what follows the item. */
const char *bt_template_expand(GString *out, const char *stored, const BtSlots *slots);
/* Whether it expands to `text`. May say no of one with escapes, which is safe and saves a copy. */
bool bt_template_expands_to(const char *stored, const BtSlots *slots, const char *text);
/* NULL-terminated. `stored` may be NULL. */
char **bt_template_to_list(const char *stored);
