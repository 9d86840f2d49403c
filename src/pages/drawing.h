/* Pango and cairo. Loading them takes as long as a third of the program's start, and only charts
 * need them, so they are not linked but loaded on first use. */
#pragma once

#include <fontconfig/fontconfig.h>
#include <pango/pangocairo.h>
#include <stdbool.h>

// clang-format off
#define BT_DRAWING_FUNCTIONS(X) \
    X(FcConfigAppFontAddFile) \
    X(FcConfigCreate) \
    X(FcConfigParseAndLoad) \
    X(FcConfigParseAndLoadFromMemory) \
    X(FcConfigSetCurrent) \
    X(cairo_create) \
    X(cairo_destroy) \
    X(cairo_fill) \
    X(cairo_font_options_create) \
    X(cairo_font_options_destroy) \
    X(cairo_font_options_set_antialias) \
    X(cairo_font_options_set_hint_metrics) \
    X(cairo_font_options_set_hint_style) \
    X(cairo_get_source) \
    X(cairo_identity_matrix) \
    X(cairo_image_surface_create) \
    X(cairo_image_surface_get_data) \
    X(cairo_image_surface_get_stride) \
    X(cairo_line_to) \
    X(cairo_move_to) \
    X(cairo_new_path) \
    X(cairo_pattern_set_extend) \
    X(cairo_scale) \
    X(cairo_set_source_rgb) \
    X(cairo_set_source_surface) \
    X(cairo_status) \
    X(cairo_status_to_string) \
    X(cairo_surface_destroy) \
    X(cairo_surface_flush) \
    X(cairo_surface_mark_dirty) \
    X(pango_cairo_context_set_font_options) \
    X(pango_cairo_font_map_new) \
    X(pango_cairo_show_layout_line) \
    X(pango_font_description_free) \
    X(pango_font_description_from_string) \
    X(pango_font_map_create_context) \
    X(pango_layout_get_line_readonly) \
    X(pango_layout_get_size) \
    X(pango_layout_get_unknown_glyphs_count) \
    X(pango_layout_new) \
    X(pango_layout_set_auto_dir) \
    X(pango_layout_set_font_description) \
    X(pango_layout_set_single_paragraph_mode) \
    X(pango_layout_set_text)
// clang-format on

typedef struct {
#define BT_MEMBER(name) __typeof__(name) *(name);
    BT_DRAWING_FUNCTIONS(BT_MEMBER)
#undef BT_MEMBER
} BtDrawing;

/* Filled in by bt_drawing_load, which is not thread-safe. */
extern BtDrawing bt_drawing;
bool bt_drawing_load(GError **error);
