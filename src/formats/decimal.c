#include "formats/decimal.h"

#include <string.h>

#define DIGITS "0123456789"

enum { LONGEST = 64, GROUP = 3, INDIAN_GROUP = 2 };

static size_t group_mark_size(const char *at, char decimal_mark)
{
    static const char *const marks[] = {",", ".", " ", "'", "\u00a0", "\u202f", "\u2009", "\u2019"};

    for (size_t i = 0; *at && *at != decimal_mark && i < G_N_ELEMENTS(marks); i++) {
        size_t size = strlen(marks[i]);
        if (strncmp(at, marks[i], size) == 0 && g_ascii_isdigit(at[size]))
            return size;
    }
    return 0;
}

/* `text` is shorter than LONGEST, and has no blanks around it. */
static double read_with_mark(const char *text, char decimal_mark)
{
    char plain[LONGEST];
    char *to = plain;
    double value = NAN;

    if (g_str_has_prefix(text, "\u2212")) {
        *to++ = '-';
        text += strlen("\u2212");
    } else if (*text == '-' || *text == '+') {
        *to++ = *text++;
    }
    for (bool first = true;; first = false) {
        size_t digits = strspn(text, DIGITS);
        size_t mark = group_mark_size(text + digits, decimal_mark);

        if (first ? mark && (digits == 0 || digits > GROUP || *text == '0')
                  : digits != GROUP && !(mark && digits == INDIAN_GROUP))
            return NAN;
        to = mempcpy(to, text, digits);
        text += digits + mark;
        if (!mark)
            break;
    }
    if (*text == decimal_mark) {
        *to++ = '.';
        text++;
    }
    if (text[strspn(text, DIGITS "eE+-")])
        return NAN;
    memcpy(to, text, strlen(text) + 1);
    bt_parse_double(plain, &value);
    return value;
}

static double read_clock(char *text, char decimal_mark)
{
    double minutes = 0;
    int fields = 0;

    for (size_t digits; text[digits = strspn(text, DIGITS)] == ':'; text += digits + 1) {
        if (digits == 0 || ++fields > 2)
            return NAN;
        minutes = minutes * 60 + g_ascii_strtod(text, NULL);
    }
    return strspn(text, DIGITS) == 2 ? minutes * 60 + read_with_mark(text, decimal_mark) : NAN;
}

/* Gives "" for what is too long to be a number. */
static char *trim_into(char copy[LONGEST], const char *text)
{
    if (g_strlcpy(copy, text, LONGEST) >= LONGEST)
        *copy = '\0';
    return g_strstrip(copy);
}

BtReadings bt_decimal_read(const char *text)
{
    char copy[LONGEST];

    trim_into(copy, text);
    return (BtReadings){read_with_mark(copy, '.'), read_with_mark(copy, ',')};
}

BtReadings bt_decimal_read_duration(const char *text)
{
    static const struct {
        const char *name;
        double seconds, parts;
    } units[] = {{"ms", 1, 1e3}, {"us", 1, 1e6}, {"\u00b5s", 1, 1e6}, {"ns", 1, 1e9},
                 {"sec", 1, 1},  {"s", 1, 1},    {"min", 60, 1},      {"h", 3600, 1}};
    char copy[LONGEST];
    size_t length = strlen(trim_into(copy, text));

    if (strchr(copy, ':'))
        return (BtReadings){read_clock(copy, '.'), read_clock(copy, ',')};
    for (size_t i = 0; length && g_ascii_isalpha(copy[length - 1]) && i < G_N_ELEMENTS(units);
         i++) {
        if (g_str_has_suffix(copy, units[i].name)) {
            copy[length - strlen(units[i].name)] = '\0';
            BtReadings count = bt_decimal_read(copy);
            return (BtReadings){count.point * units[i].seconds / units[i].parts,
                                count.comma * units[i].seconds / units[i].parts};
        }
    }
    return bt_decimal_read(copy);
}

BtDecimalMarks bt_decimal_required_mark(BtReadings readings)
{
    if (!isnan(readings.point) == !isnan(readings.comma))
        return 0;
    return isnan(readings.comma) ? BT_MARK_POINT : BT_MARK_COMMA;
}

double bt_decimal_choose(BtReadings readings, BtDecimalMarks marks)
{
    BtDecimalMarks own = bt_decimal_required_mark(readings);

    marks = own ? own : marks;
    if (marks == BT_MARK_POINT || readings.point == readings.comma)
        return readings.point;
    return marks == BT_MARK_COMMA ? readings.comma : NAN;
}

char *bt_decimal_describe(BtReadings readings)
{
    char point[G_ASCII_DTOSTR_BUF_SIZE], comma[G_ASCII_DTOSTR_BUF_SIZE];

    return g_strconcat(g_ascii_formatd(point, sizeof point, "%.15g", readings.point), " or ",
                       g_ascii_formatd(comma, sizeof comma, "%.15g", readings.comma), NULL);
}
