#include "pages/font.h"

#include "base/embedded.h"
#include "base/text.h"

#include <cairo-ft.h>

BT_DECLARE_EMBEDDED(bt_embedded_font);

enum { MEASURED_SIZE = 100, NARROWEST_EM_PERCENT = 25 };

/* Reachable from here until the program ends. */
static struct {
    FT_Library library;
    cairo_font_face_t *face;
    cairo_scaled_font_t *measurer;
} font;

static void *load_font(void *unused G_GNUC_UNUSED)
{
    FT_Face face;
    cairo_matrix_t scale, identity;

    if (FT_Init_FreeType(&font.library) ||
        FT_New_Memory_Face(font.library, (const FT_Byte *)bt_embedded_font,
                           (FT_Long)BT_EMBEDDED_SIZE(bt_embedded_font), 0, &face))
        g_error("the file that BUILDTREND_FONT named at build time is not a font");
    font.face = cairo_ft_font_face_create_for_ft_face(face, FT_LOAD_NO_HINTING);

    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo_matrix_init_scale(&scale, MEASURED_SIZE, MEASURED_SIZE);
    cairo_matrix_init_identity(&identity);
    font.measurer = cairo_scaled_font_create(font.face, &scale, &identity, options);
    cairo_font_options_destroy(options);
    return font.face;
}

cairo_font_face_t *bt_font_face(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, load_font, NULL);
}

double bt_font_width(const char *text, double size)
{
    cairo_text_extents_t extents;

    bt_font_face();
    cairo_scaled_font_text_extents(font.measurer, text, &extents);
    double ems = extents.x_advance / MEASURED_SIZE;

    /* A browser draws what this font lacks, such as Chinese, a full em wide; our box is 0.6. */
    for (const char *at = text; *at; at = g_utf8_next_char(at))
        if (g_unichar_iswide(g_utf8_get_char(at)))
            ems += 0.4;
    return ems * size;
}

/* cairo stops drawing for good at a non-character such as U+FFFF, and XML forbids some too. */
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

    for (long length = MIN(g_utf8_strlen(line, -1), most);; length--) {
        g_autofree char *cut = bt_text_shorten(line, length);
        if (length <= 1 || bt_font_width(cut, size) <= width)
            return g_steal_pointer(&cut);
    }
}
