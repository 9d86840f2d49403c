/* A chart's text. It is set in the embedded font, so that it is the same on a machine that has
 * none, and in the system's fonts where that one lacks a character. */
#pragma once

#include "pages/drawing.h"

/* Call it before any chart is laid out or drawn. The other functions are thread-safe. */
bool bt_font_load(GError **error);
/* In pixels, of valid UTF-8. */
double bt_font_width(const char *text, double size);
/* One line no wider than `width`, cut in the middle if need be: titles often differ at the end. */
char *bt_font_fit(const char *text, double size, double width);
/* With the left end of its baseline at the current point. */
void bt_font_draw(cairo_t *cr, const char *text, double size);
