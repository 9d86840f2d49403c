/* How bands look. Nine colours that colour-blind readers can tell apart (Paul Tol's "muted"
 * scheme) are used plain, and then again under each of three textures. */
#pragma once

#include "views/stack.h"

typedef enum { BT_PLAIN, BT_STRIPED, BT_DOTTED, BT_RULED } BtTexture;

/* A style is a number: below BT_SECTION_STYLES for a section, or one of the two greys. */
enum { BT_SECTION_STYLES = 36, BT_STYLE_OUTSIDE = BT_SECTION_STYLES, BT_STYLE_FOLDED, BT_STYLES };

typedef struct {
    guint32 colour, texture_colour; /* 0xRRGGBB */
    BtTexture texture;
} BtFill;

BtFill bt_style_fill(int style);
/* The first style from `wanted` on whose bit is not set in `taken`; `wanted` if all are. */
int bt_style_first_free(int wanted, guint64 taken);

/* A texture repeats a square tile, in which these pixels have the texture's colour. */
enum { BT_TILE = 6 };
bool bt_texture_covers(BtTexture texture, int x, int y);

typedef struct BtPalette BtPalette;

/* One style for each top-level title of the BtStack in `stacks`, which must outlive the palette.
 * Titles get their styles in the order in which they first ran, so a new one recolours no other. */
BtPalette *bt_palette_new(const GPtrArray *stacks);
void bt_palette_free(BtPalette *palette);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtPalette, bt_palette_free)

int bt_palette_style(const BtPalette *palette, const BtBand *band);
