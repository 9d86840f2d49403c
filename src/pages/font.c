#include "pages/font.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"

BT_DECLARE_EMBEDDED(bt_embedded_font);

/* Text is laid out at one size and scaled, so that Pango's rounding to pixels does not show. */
#define FONT "DejaVu Sans,Noto Sans,Noto Sans CJK JP 100px"
enum { LAYOUT_SIZE = 100, NARROWEST_EM_PERCENT = 25 };

/* The system's own settings may be for another version of fontconfig than the tarball's. */
static const char system_fonts[] =
    "<fontconfig><dir>/usr/share/fonts</dir><dir>/usr/local/share/fonts</dir>"
    "<dir prefix='xdg'>fonts</dir><dir>~/.fonts</dir><cachedir prefix='xdg'>fontconfig</cachedir>"
    "<cachedir>/var/cache/fontconfig</cachedir></fontconfig>";

/* Reachable from here until the program ends. */
static struct {
    GMutex lock; /* for the layouts */
    char *path;  /* of the embedded font */
    struct Fonts {
        FcConfig *config;
        PangoFontMap *map;
        PangoContext *context;
        PangoLayout *layout;
    } embedded, all;
} font;

static bool open_fonts(struct Fonts *fonts, bool with_system)
{
    const BtDrawing *lib = &bt_drawing;

    fonts->config = lib->FcConfigCreate();
    if (with_system && g_getenv("FONTCONFIG_FILE"))
        lib->FcConfigParseAndLoad(fonts->config, NULL, true);
    else if (with_system)
        lib->FcConfigParseAndLoadFromMemory(fonts->config, (const FcChar8 *)system_fonts, false);
    bool ok = lib->FcConfigAppFontAddFile(fonts->config, (const FcChar8 *)font.path);
    /* Otherwise Pango has fontconfig load the system's settings. */
    lib->FcConfigSetCurrent(fonts->config);
    fonts->map = lib->pango_cairo_font_map_new();
    fonts->context = lib->pango_font_map_create_context(fonts->map);

    cairo_font_options_t *options = lib->cairo_font_options_create();
    lib->cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    lib->cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    lib->cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
    lib->pango_cairo_context_set_font_options(fonts->context, options);
    lib->cairo_font_options_destroy(options);

    PangoFontDescription *description = lib->pango_font_description_from_string(FONT);
    fonts->layout = lib->pango_layout_new(fonts->context);
    lib->pango_layout_set_font_description(fonts->layout, description);
    lib->pango_font_description_free(description);
    /* One line from left to right, as in the SVG. */
    lib->pango_layout_set_auto_dir(fonts->layout, false);
    lib->pango_layout_set_single_paragraph_mode(fonts->layout, true);
    return ok;
}

/* fontconfig takes only paths. The file has no name and stays open, so nothing is left behind. */
static bool write_embedded_font(GError **error)
{
    int fd = bt_file_temporary(error);

    if (fd < 0 || !bt_file_write_all(fd, bt_embedded_font, BT_EMBEDDED_SIZE(bt_embedded_font),
                                     "a temporary file", error)) {
        g_prefix_error(error, "cannot draw charts: ");
        return false;
    }
    font.path = g_strdup_printf("/proc/self/fd/%d", fd);
    return true;
}

bool bt_font_load(GError **error)
{
    if (font.embedded.layout)
        return true;
    return bt_drawing_load(error) && write_embedded_font(error) &&
           (open_fonts(&font.embedded, false) ||
            bt_fail(error, BT_ERROR_UNAVAILABLE,
                    "cannot draw charts: cannot read the font at %s; is /proc mounted?",
                    font.path));
}

/* Finding the system's fonts can take seconds, so it waits until a text needs one. */
static PangoLayout *lay_out(const char *text)
{
    if (!font.all.layout) {
        bt_drawing.pango_layout_set_text(font.embedded.layout, text, -1);
        if (bt_drawing.pango_layout_get_unknown_glyphs_count(font.embedded.layout) == 0)
            return font.embedded.layout;
        open_fonts(&font.all, true);
    }
    bt_drawing.pango_layout_set_text(font.all.layout, text, -1);
    return font.all.layout;
}

double bt_font_width(const char *text, double size)
{
    int width;

    g_mutex_lock(&font.lock);
    PangoLayout *layout = lay_out(text);
    bt_drawing.pango_layout_get_size(layout, &width, NULL);
    /* A browser draws what no font here has, such as Chinese, a full em wide; Pango's box is 0.8.
     */
    width +=
        bt_drawing.pango_layout_get_unknown_glyphs_count(layout) * LAYOUT_SIZE * PANGO_SCALE / 5;
    g_mutex_unlock(&font.lock);
    return width * size / (LAYOUT_SIZE * PANGO_SCALE);
}

void bt_font_draw(cairo_t *cr, const char *text, double size)
{
    bt_drawing.cairo_scale(cr, size / LAYOUT_SIZE, size / LAYOUT_SIZE);
    g_mutex_lock(&font.lock);
    bt_drawing.pango_cairo_show_layout_line(
        cr, bt_drawing.pango_layout_get_line_readonly(lay_out(text), 0));
    g_mutex_unlock(&font.lock);
    bt_drawing.cairo_identity_matrix(cr);
    bt_drawing.cairo_new_path(cr);
}

/* No font has a non-character such as U+FFFF, and XML forbids some. */
static char *drawable_line(const char *text)
{
    g_autoptr(GString) printable = g_string_new(NULL);
    GString *line = g_string_new(NULL);

    bt_append_printable(printable, text);
    for (const char *at = printable->str; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        bool is_noncharacter = (c & 0xfffe) == 0xfffe || (c >= 0xfdd0 && c <= 0xfdef);
        g_string_append_unichar(line, is_noncharacter ? 0xfffd : c);
    }
    return g_string_free(line, false);
}

char *bt_font_fit(const char *text, double size, double width)
{
    g_autofree char *line = drawable_line(text);
    long most = (long)(width / size * 100 / NARROWEST_EM_PERCENT);
    long fits = 1, too_long = MIN(g_utf8_strlen(line, -1), most) + 1;

    /* Most texts fit whole, so the search begins there. */
    for (long length = too_long - 1; length > fits; length = (fits + too_long) / 2) {
        g_autofree char *cut = bt_text_shorten(line, length);
        if (bt_font_width(cut, size) <= width)
            fits = length;
        else
            too_long = length;
    }
    return bt_text_shorten(line, fits);
}
