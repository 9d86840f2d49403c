#include "pages/font.h"
#include "pages/scene.h"

#include <png.h>

static void set_colour(cairo_t *cr, guint32 colour)
{
    bt_drawing.cairo_set_source_rgb(cr, (colour >> 16) / 255.0, (colour >> 8 & 0xff) / 255.0,
                                    (colour & 0xff) / 255.0);
}

static void set_fill(cairo_t *cr, BtFill fill)
{
    if (fill.texture == BT_PLAIN) {
        set_colour(cr, fill.colour);
        return;
    }
    cairo_surface_t *tile =
        bt_drawing.cairo_image_surface_create(CAIRO_FORMAT_RGB24, BT_TILE, BT_TILE);
    guint32 *pixels = (guint32 *)bt_drawing.cairo_image_surface_get_data(tile);
    int row_length = bt_drawing.cairo_image_surface_get_stride(tile) / (int)sizeof *pixels;

    for (int y = 0; pixels && y < BT_TILE; y++)
        for (int x = 0; x < BT_TILE; x++)
            pixels[y * row_length + x] =
                bt_texture_covers(fill.texture, x, y) ? fill.texture_colour : fill.colour;
    bt_drawing.cairo_surface_mark_dirty(tile);
    bt_drawing.cairo_set_source_surface(cr, tile, 0, 0);
    bt_drawing.cairo_pattern_set_extend(bt_drawing.cairo_get_source(cr), CAIRO_EXTEND_REPEAT);
    bt_drawing.cairo_surface_destroy(tile);
}

static void draw_polygon(cairo_t *cr, const GArray *corners)
{
    for (guint i = 0; i < corners->len; i++)
        bt_drawing.cairo_line_to(cr, g_array_index(corners, BtXy, i).x,
                                 g_array_index(corners, BtXy, i).y);
    bt_drawing.cairo_fill(cr);
}

static void draw_text(cairo_t *cr, const BtShape *shape)
{
    double shift = shape->align ? bt_font_width(shape->text, shape->size) * shape->align / 2 : 0;

    bt_drawing.cairo_move_to(cr, shape->box.x - shift, shape->box.y);
    bt_font_draw(cr, shape->text, shape->size);
}

static cairo_status_t draw(cairo_surface_t *surface, const BtScene *scene)
{
    cairo_t *cr = bt_drawing.cairo_create(surface);

    for (guint i = 0; i < scene->shapes->len; i++) {
        const BtShape *shape = &g_array_index(scene->shapes, BtShape, i);
        if (shape->kind == BT_SHAPE_AREA)
            set_fill(cr, bt_style_fill(shape->style));
        else
            set_colour(cr, bt_inks[shape->ink].light);
        if (shape->kind == BT_SHAPE_TEXT)
            draw_text(cr, shape);
        else if (shape->corners)
            draw_polygon(cr, shape->corners);
    }
    cairo_status_t status = bt_drawing.cairo_status(cr);
    bt_drawing.cairo_destroy(cr);
    bt_drawing.cairo_surface_flush(surface);
    return status;
}

/* cairo's own writer tries every filter on every row, which takes longer than all the rest. */
static bool encode(GString *out, const BtScene *scene, cairo_surface_t *surface, GError **error)
{
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)scene->width,
                       .height = (png_uint_32)scene->height,
                       .format = PNG_FORMAT_RGB,
                       .flags = PNG_IMAGE_FLAG_FAST};
    unsigned char *bytes = bt_drawing.cairo_image_surface_get_data(surface);
    size_t start = out->len;

    /* Packs cairo's 32-bit pixels, whose rows have no padding, in place. */
    for (size_t i = 0; i < (size_t)image.width * image.height; i++) {
        guint32 pixel = ((const guint32 *)bytes)[i];
        bytes[3 * i] = (unsigned char)(pixel >> 16);
        bytes[3 * i + 1] = (unsigned char)(pixel >> 8);
        bytes[3 * i + 2] = (unsigned char)pixel;
    }
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    g_string_set_size(out, start + size);
    bool ok = png_image_write_to_memory(&image, out->str + start, &size, false, bytes, 0, NULL);
    g_string_truncate(out, ok ? start + size : start);
    return ok || bt_fail(error, BT_ERROR_UNAVAILABLE, "cannot encode a PNG: %s", image.message);
}

bool bt_append_png(GString *out, const BtScene *scene, GError **error)
{
    cairo_surface_t *surface =
        bt_drawing.cairo_image_surface_create(CAIRO_FORMAT_RGB24, scene->width, scene->height);
    cairo_status_t status = draw(surface, scene);
    bool ok = status == CAIRO_STATUS_SUCCESS
                  ? encode(out, scene, surface, error)
                  : bt_fail(error, BT_ERROR_UNAVAILABLE, "cannot draw a chart: %s",
                            bt_drawing.cairo_status_to_string(status));

    bt_drawing.cairo_surface_destroy(surface);
    return ok;
}
