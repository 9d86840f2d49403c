#include "base/text.h"
#include "pages/scene.h"

static void append_pixels(GString *out, double value)
{
    bt_append_double(out, round(value * 10) / 10);
}

static void append_attribute(GString *out, const char *name, double pixels)
{
    g_string_append(g_string_append(g_string_append_c(out, ' '), name), "=\"");
    append_pixels(out, pixels);
    g_string_append_c(out, '"');
}

static void append_fill(GString *out, int style)
{
    BtFill fill = bt_style_fill(style);

    if (fill.texture == BT_PLAIN)
        g_string_append_printf(out, " fill=\"#%06x\"", fill.colour);
    else
        g_string_append_printf(out, " fill=\"url(#texture%d)\"", style);
}

void bt_append_svg_textures(GString *out, guint64 styles)
{
    g_string_append(out, "<defs>");
    for (int style = 0; style < BT_STYLES; style++) {
        BtFill fill = bt_style_fill(style);
        if (!(styles >> style & 1) || fill.texture == BT_PLAIN)
            continue;
        g_string_append_printf(out,
                               "<pattern id=\"texture%d\" width=\"%d\" height=\"%d\" "
                               "patternUnits=\"userSpaceOnUse\"><rect width=\"%d\" height=\"%d\" "
                               "fill=\"#%06x\"/><path fill=\"#%06x\" d=\"",
                               style, BT_TILE, BT_TILE, BT_TILE, BT_TILE, fill.colour,
                               fill.texture_colour);
        for (int y = 0; y < BT_TILE; y++)
            for (int x = 0; x < BT_TILE; x++)
                if (bt_texture_covers(fill.texture, x, y))
                    g_string_append_printf(out, "M%d %dh1v1h-1z", x, y);
        g_string_append(out, "\"/></pattern>\n");
    }
    g_string_append(out, "</defs>\n");
}

void bt_append_svg_swatch(GString *out, int style)
{
    g_string_append(out, "<svg class=\"swatch\" aria-hidden=\"true\">"
                         "<rect width=\"12\" height=\"12\" rx=\"2\"");
    append_fill(out, style);
    g_string_append(out, "/></svg>");
}

static void append_stylesheet(GString *out)
{
    /* Verdana is about as wide as the font that the text was measured in. */
    g_string_append(out, "<style>:root{color-scheme:light dark}"
                         "text{font-family:'DejaVu Sans',Verdana,sans-serif}"
                         ".tip{fill:#888;opacity:0}.tip:hover{opacity:.35}");
    for (int ink = 0; ink < BT_INKS; ink++)
        g_string_append_printf(out, ".%s{fill:#%06x}", bt_inks[ink].name, bt_inks[ink].light);
    g_string_append(out, "@media(prefers-color-scheme:dark){");
    for (int ink = 0; ink < BT_INKS; ink++)
        g_string_append_printf(out, ".%s{fill:#%06x}", bt_inks[ink].name, bt_inks[ink].dark);
    g_string_append(out, "}</style>\n");
}

/* The attribute serves programs that do not read style sheets. */
static void append_ink(GString *out, const BtShape *shape)
{
    const BtInkColours *ink = &bt_inks[shape->ink];

    g_string_append_printf(out, " class=\"%s\" fill=\"#%06x\"", ink->name, ink->light);
}

static void append_polygon(GString *out, const BtShape *shape)
{
    g_string_append(out, "<polygon");
    if (shape->kind == BT_SHAPE_AREA)
        append_fill(out, shape->style);
    else
        append_ink(out, shape);
    g_string_append(out, " points=\"");
    for (guint i = 0; i < shape->corners->len; i++) {
        BtXy corner = g_array_index(shape->corners, BtXy, i);
        append_pixels(i ? g_string_append_c(out, ' ') : out, corner.x);
        append_pixels(g_string_append_c(out, ','), corner.y);
    }
    g_string_append(out, "\"/>\n");
}

static void append_text(GString *out, const BtShape *shape)
{
    static const char *const anchors[] = {"start", "middle", "end"};

    g_string_append(out, "<text");
    append_ink(out, shape);
    append_attribute(out, "x", shape->box.x);
    append_attribute(out, "y", shape->box.y);
    append_attribute(out, "font-size", shape->size);
    g_string_append_printf(out, " text-anchor=\"%s\">", anchors[shape->align]);
    bt_append_html(out, shape->text);
    g_string_append(out, "</text>\n");
}

static void append_tooltip(GString *out, const BtShape *shape)
{
    if (shape->url) {
        bt_append_html(g_string_append(out, "<a target=\"_top\" href=\""), shape->url);
        g_string_append(out, "\">");
    }
    g_string_append(out, "<rect class=\"tip\" opacity=\"0\"");
    append_attribute(out, "x", shape->box.x);
    append_attribute(out, "y", shape->box.y);
    append_attribute(out, "width", shape->box.width);
    append_attribute(out, "height", shape->box.height);
    bt_append_html(g_string_append(out, "><title>"), shape->text);
    g_string_append(out, shape->url ? "</title></rect></a>\n" : "</title></rect>\n");
}

void bt_append_svg(GString *out, const BtScene *scene)
{
    guint64 styles = 0;

    g_string_append_printf(out,
                           "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" "
                           "role=\"img\">\n<title>",
                           scene->width, scene->height);
    bt_append_html(out, scene->title);
    g_string_append(out, "</title>\n");
    append_stylesheet(out);
    for (guint i = 0; i < scene->shapes->len; i++) {
        const BtShape *shape = &g_array_index(scene->shapes, BtShape, i);
        if (shape->kind == BT_SHAPE_AREA)
            styles |= UINT64_C(1) << shape->style;
        if (shape->kind == BT_SHAPE_TEXT)
            append_text(out, shape);
        else if (shape->kind == BT_SHAPE_TOOLTIP)
            append_tooltip(out, shape);
        else
            append_polygon(out, shape);
    }
    bt_append_svg_textures(out, styles);
    g_string_append(out, "</svg>\n");
}
