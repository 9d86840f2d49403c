#include "store/numbers.h"

#include "base/number.h"

#include <string.h>

/* The varint is, for: */
typedef enum {
    LITERAL,    /* the length of the text, which follows */
    DECIMAL,    /* the digits without the point */
    NEGATIVE,   /* likewise, after a minus */
    WHOLE,      /* the digits before decimals that are all zero: memory, "477604.0" */
    BINARY,     /* the value times two to the number of decimals: a load, "2.3837890625" */
    HUNDREDTHS, /* the value times 100, printed to 17 digits: "65.430000000000007" */
} Spelling;

enum { MAX_DIGITS = 18, DECIMALS_BITS = 5, LONG_DECIMALS = 12 };

static uint64_t power(uint64_t base, int exponent)
{
    uint64_t result = 1;

    while (exponent-- > 0)
        result *= base;
    return result;
}

void bt_varint_append(GString *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        g_string_append_c(out, (char)(value | 0x80));
    g_string_append_c(out, (char)value);
}

static void put(GString *out, Spelling spelling, int decimals, uint64_t value)
{
    bt_varint_append(g_string_append_c(out, (char)(spelling << DECIMALS_BITS | decimals)), value);
}

/* Only for text that `append_decimal` gives back: no sign, blank, exponent or padding zero. */
static bool split_decimal(const char *text, uint64_t *digits, int *decimals)
{
    const char *at = text, *point = NULL;

    for (*digits = 0; g_ascii_isdigit(*at) || (*at == '.' && !point); at++) {
        if (*at == '.')
            point = at;
        else
            *digits = *digits * 10 + (uint64_t)(*at - '0');
    }
    ptrdiff_t whole = (point ? point : at) - text;
    *decimals = point ? (int)MIN(at - point - 1, MAX_DIGITS) : 0;
    return !*at && whole > 0 && (whole == 1 || *text != '0') && (!point || *decimals > 0) &&
           whole + *decimals <= MAX_DIGITS;
}

static void append_decimal(GString *out, uint64_t digits, int decimals)
{
    size_t start = out->len;

    bt_append_int(out, (int64_t)(digits & INT64_MAX));
    while (out->len - start <= (size_t)decimals)
        g_string_insert_c(out, (gssize)start, '0');
    if (decimals > 0)
        g_string_insert_c(out, (gssize)out->len - decimals, '.');
}

/* The digits that printf gives for the double nearest to hundredths/100, without its cost. */
static uint64_t digits_of_hundredths(uint64_t hundredths, int decimals)
{
    double value = (double)hundredths / 100, scale = (double)power(10, decimals);
    double product = value * scale, whole = floor(product);

    if (product >= 1e18)
        return 0;
    return (uint64_t)((int64_t)whole + llround(product - whole + fma(value, scale, -product)));
}

void bt_numbers_pack(GString *out, const char *text)
{
    bool negative = *text == '-';
    uint64_t digits;
    int decimals;

    if (!split_decimal(text + negative, &digits, &decimals)) {
        put(out, LITERAL, 0, strlen(text));
        g_string_append(out, text);
        return;
    }
    uint64_t unit = power(10, decimals), fives = unit >> decimals;
    uint64_t hundredths = decimals >= LONG_DECIMALS ? (digits + unit / 200) / (unit / 100) : 0;
    if (negative)
        put(out, NEGATIVE, decimals, digits);
    else if (digits % unit == 0)
        put(out, WHOLE, decimals, digits / unit);
    else if (digits % fives == 0)
        put(out, BINARY, decimals, digits / fives);
    else if (hundredths && digits_of_hundredths(hundredths, decimals) == digits)
        put(out, HUNDREDTHS, decimals, hundredths);
    else
        put(out, DECIMAL, decimals, digits);
}

bool bt_numbers_unpack(BtNumbers *numbers, GString *out)
{
    uint64_t value;

    if (numbers->at == numbers->end)
        return false;
    int spelling = *numbers->at >> DECIMALS_BITS;
    int decimals = *numbers->at++ & ((1 << DECIMALS_BITS) - 1);
    if (!bt_varint_take(numbers, &value))
        return false;

    if (spelling == LITERAL) {
        if (value > (uint64_t)(numbers->end - numbers->at))
            return false;
        g_string_append_len(out, (const char *)numbers->at, (gssize)value);
        numbers->at += value;
        return true;
    }
    if (spelling == NEGATIVE)
        g_string_append_c(out, '-');
    else if (spelling == WHOLE || spelling == BINARY)
        value *= power(spelling == WHOLE ? 10 : 5, decimals);
    else if (spelling == HUNDREDTHS)
        value = digits_of_hundredths(value, decimals);
    append_decimal(out, value, decimals);
    return true;
}
