/* A scratch tree that mirrors the checkout and the build folder. Its folders are its own, and its
 * files are links until they are changed. So an include is found as in the build, and what a
 * compiler writes stays in the tree. */
#pragma once

#include "base/error.h"

typedef struct BtOverlay BtOverlay;

/* Makes the tree in `top`. `roots` are absolute folders, as the build spells them. */
BtOverlay *bt_overlay_new(const char *top, const GPtrArray *roots, GError **error);
void bt_overlay_free(BtOverlay *overlay);
const char *bt_overlay_top(const BtOverlay *overlay);

/* Where a file or folder that exists is in the tree; NULL if it is under no root. */
char *bt_overlay_path(const BtOverlay *overlay, const char *path);
/* The text, with each absolute path below a root leading into the tree. */
char *bt_overlay_redirect(const BtOverlay *overlay, const char *text);

/* Links a file outside the roots, which a relative path may lead to. */
bool bt_overlay_add(BtOverlay *overlay, const char *path, GError **error);
/* If `place`, a path in the tree, is a link to a file outside it, puts a copy there. */
bool bt_overlay_detach(BtOverlay *overlay, const char *place, GError **error);
/* Gives the file at `path`, which is under a root, this content in the tree. */
bool bt_overlay_write(BtOverlay *overlay, const char *path, const GString *text, GError **error);

/* Follows no link. */
bool bt_remove_tree(const char *top, GError **error);
