/* A picture that is laid out but not yet drawn, and its two back ends. Units are pixels. */
#pragma once

#include "pages/palette.h"

/* Colours by role: an SVG follows the reader's light or dark theme, a PNG is light. */
typedef enum {
    BT_INK_PAPER,
    BT_INK_TEXT,
    BT_INK_MUTED,
    BT_INK_GRID,
    BT_INK_FAILED,
    BT_INK_SLOWER,
    BT_INK_FASTER,
    BT_INKS
} BtInk;

typedef struct {
    const char *name;
    guint32 light, dark;
} BtInkColours;
extern const BtInkColours bt_inks[BT_INKS];

typedef enum { BT_ALIGN_START, BT_ALIGN_MIDDLE, BT_ALIGN_END } BtAlign;

typedef struct {
    double x, y;
} BtXy;

typedef struct {
    double x, y, width, height;
} BtBox;

typedef enum {
    BT_SHAPE_AREA,    /* `corners`, filled with `style` */
    BT_SHAPE_MARK,    /* `corners`, filled with `ink` */
    BT_SHAPE_TEXT,    /* `text` in `ink`, with its baseline at the box's corner */
    BT_SHAPE_TOOLTIP, /* `text` shown over `box`, which leads to `url` if there is one */
} BtShapeKind;

typedef struct {
    BtShapeKind kind;
    GArray *corners; /* BtXy */
    BtBox box;
    int style;
    BtInk ink;
    BtAlign align;
    double size;
    char *text, *url;
} BtShape;

typedef struct {
    int width, height;
    char *title;    /* for those who cannot see it */
    GArray *shapes; /* BtShape, back to front */
} BtScene;

BtScene *bt_scene_new(int width, int height, const char *title);
void bt_scene_free(BtScene *scene);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtScene, bt_scene_free)

/* The scene takes over the shape's corners, text and URL. */
void bt_scene_add(BtScene *scene, BtShape shape);
GArray *bt_corners_new(const BtXy *corners, guint count);
GArray *bt_corners_of_box(BtBox box);

void bt_append_svg(GString *out, const BtScene *scene);
/* A small inline <svg> that shows a style, for a key beside a title. */
void bt_append_svg_swatch(GString *out, int style);
/* The <defs> that textured swatches refer to, for the styles whose bit is set. */
void bt_append_svg_textures(GString *out, guint64 styles);
bool bt_append_png(GString *out, const BtScene *scene, GError **error);
