/* The embedded font, so that a chart is the same on a machine that has none. Thread-safe. */
#pragma once

#include <cairo.h>

/* Lives as long as the program. */
cairo_font_face_t *bt_font_face(void);
/* In pixels, of valid UTF-8. */
double bt_font_width(const char *text, double size);
/* One line no wider than `width`, cut in the middle if need be: titles often differ at the end. */
char *bt_font_fit(const char *text, double size, double width);
