#include "base/number.h"

#include "base/text.h"

#include <errno.h>

bool bt_parse_int(const char *text, int64_t *out)
{
    char *end;

    errno = 0;
    int64_t value = g_ascii_strtoll(text, &end, 10);
    if (errno || end == text || *bt_skip_blanks(end) || !bt_known(value))
        return false;
    *out = value;
    return true;
}

bool bt_parse_double(const char *text, double *out)
{
    const char *start = bt_skip_blanks(text);
    const char *limit = start + strspn(start, "0123456789+-.eE"); /* no hex, "inf" or "nan" */
    char *end;
    double value = g_ascii_strtod(start, &end);

    if (end == start || end != limit || *bt_skip_blanks(end) || !isfinite(value))
        return false;
    *out = value;
    return true;
}

void bt_append_int(GString *out, int64_t value)
{
    char digits[24];
    char *at = digits + sizeof digits;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;

    do
        *--at = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        *--at = '-';
    g_string_append_len(out, at, digits + sizeof digits - at);
}

/* Most figures are whole thousandths, which need no printf. */
static bool append_thousandths(GString *out, double value)
{
    if (!(value >= 0 && value < 1e12))
        return false;
    int64_t thousandths = llround(value * 1000);
    if ((double)thousandths / 1000 != value)
        return false;
    bt_append_int(out, thousandths / 1000);
    if (thousandths % 1000)
        g_string_append_c(out, '.');
    for (int64_t rest = thousandths % 1000; rest; rest = rest % 100 * 10)
        g_string_append_c(out, (char)('0' + rest / 100));
    return true;
}

double bt_without_noise(double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    if (!(fabs(value) < 1e12) || round(value * 1000) / 1000 == value)
        return value;
    double nearest = g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.10g", value), NULL);
    return fabs(nearest - value) < 1e-13 * fabs(value) ? nearest : value;
}

void bt_append_double(GString *out, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    if (append_thousandths(out, value))
        return;
    if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.15g", value), NULL) != value)
        g_ascii_formatd(text, sizeof text, "%.17g", value);
    g_string_append(out, text);
}

void bt_append_duration(GString *out, double seconds)
{
    if (seconds < 0)
        g_string_append_c(out, '-');
    seconds = fabs(seconds);

    double whole = round(seconds), minutes = round(seconds / 60);
    if (seconds == 0)
        g_string_append(out, "0 s");
    else if (seconds < 0.9995e-6)
        g_string_append_printf(out, "%.3g ns", seconds * 1e9);
    else if (seconds < 0.9995e-3)
        g_string_append_printf(out, "%.3g µs", seconds * 1e6);
    else if (seconds < 0.9995)
        g_string_append_printf(out, "%.3g ms", seconds * 1000);
    else if (seconds < 59.95)
        g_string_append_printf(out, "%.3g s", seconds);
    else if (whole < 3600)
        g_string_append_printf(out, "%.0f min %02.0f s", floor(whole / 60), fmod(whole, 60));
    else
        g_string_append_printf(out, "%.0f h %02.0f min", floor(minutes / 60), fmod(minutes, 60));
}

void bt_append_bytes(GString *out, double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;

    for (; fabs(bytes) >= 1024 && unit + 1 < G_N_ELEMENTS(units); unit++)
        bytes /= 1024;
    g_string_append_printf(out, "%.*f %s", unit > 0 && fabs(bytes) < 100, bytes, units[unit]);
}
