#include "base/quantity.h"

#include "base/number.h"
#include "base/params.h"

#include <string.h>

const BtQuantity bt_size_quantity = {
    "a size such as 500M or 8G, in bytes",
    {
        {BT_CHOICES("", "b"), 1},
        {BT_CHOICES("k", "kb", "kib"), BT_KIB},
        {BT_CHOICES("m", "mb", "mib"), BT_MIB},
        {BT_CHOICES("g", "gb", "gib"), BT_GIB},
        {BT_CHOICES("t", "tb", "tib"), BT_TIB},
    },
};
const BtQuantity bt_time_quantity = {
    "a time such as 30s or 2m, in seconds",
    {{BT_CHOICES("ns"), 1e-9},
     {BT_CHOICES("us", "µs"), 1e-6},
     {BT_CHOICES("ms"), 0.001},
     {BT_CHOICES("", "s"), 1},
     {BT_CHOICES("m", "min"), 60},
     {BT_CHOICES("h"), 3600}},
};

double bt_quantity_parse(const char *text, const BtQuantity *quantity)
{
    size_t length = strspn(text, " 0123456789.");
    g_autofree char *digits = g_strndup(text, length);
    g_autofree char *unit = g_strchomp(g_ascii_strdown(text + length, -1));
    double number;

    if (!bt_parse_double(digits, &number))
        return NAN;
    for (size_t i = 0; quantity->units[i].spellings; i++) {
        if (g_strv_contains(quantity->units[i].spellings, unit))
            return *unit || number == floor(number) ? number * quantity->units[i].factor : NAN;
    }
    return NAN;
}
