/* Whatever is packed or folded for the store comes back byte for byte. */
#include "store/numbers.h"
#include "store/template.h"

enum { SEED = 20260105, ROUNDS = 20000 };

static size_t round_trip(const char *text)
{
    g_autoptr(GString) packed = g_string_new(NULL);
    g_autoptr(GString) back = g_string_new(NULL);

    bt_numbers_pack(packed, text);
    const unsigned char *bytes = (const unsigned char *)packed->str;
    BtNumbers numbers = {bytes, bytes + packed->len};
    g_assert_true(bt_numbers_unpack(&numbers, back));
    g_assert_cmpstr(back->str, ==, text);
    g_assert_false(bt_numbers_unpack(&numbers, back));
    for (size_t cut = 0; cut < packed->len; cut++)
        g_assert_false(bt_numbers_unpack(&(BtNumbers){bytes, bytes + cut}, back));
    return packed->len;
}

static void test_usual_spellings_are_small(void)
{
    g_assert_cmpuint(round_trip("477604.0"), ==, 4);
    g_assert_cmpuint(round_trip("2.3837890625"), ==, 3);
    g_assert_cmpuint(round_trip("65.430000000000007"), ==, 3);
    g_assert_cmpuint(round_trip("17"), ==, 2);
}

static void random_text(GRand *random, GString *out, const char *alphabet, int kinds, int longest)
{
    g_string_truncate(out, 0);
    for (int length = g_rand_int_range(random, 0, longest); length > 0; length--)
        g_string_append_c(out, alphabet[g_rand_int_range(random, 0, kinds)]);
}

static void test_any_number_text_survives(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_autoptr(GString) text = g_string_new(NULL);

    for (int i = 0; i < ROUNDS; i++) {
        random_text(random, text, "00123456789.-e +", i % 2 ? 12 : 16, 24);
        round_trip(text->str);
        g_string_printf(text, "%.17g", g_rand_int_range(random, 0, 100000) / 100.0);
        round_trip(text->str);
    }
}

static void test_any_text_survives_folding(void)
{
    static const char alphabet[] = "ab/\1\3\5\6\21";
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) stored = g_string_new(NULL);
    g_autoptr(GString) back = g_string_new(NULL);

    for (int i = 0; i < ROUNDS; i++) {
        g_autoptr(GStringChunk) kept = g_string_chunk_new(64);
        BtSlots slots = {{NULL}};
        for (int slot = 1; slot < BT_SLOT_LIMIT; slot++) {
            random_text(random, text, alphabet, i % 2 ? 3 : 8, 4);
            slots.text[slot] = g_string_chunk_insert(kept, text->str);
        }
        random_text(random, text, alphabet, 8, 40);
        bt_template_append(g_string_truncate(stored, 0), text->str);
        bt_template_fold(stored, 0, &slots);
        bt_template_expand(g_string_truncate(back, 0), stored->str, &slots);
        g_assert_cmpstr(back->str, ==, text->str);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/numbers/usual-spellings-are-small", test_usual_spellings_are_small);
    g_test_add_func("/numbers/any-text-survives", test_any_number_text_survives);
    g_test_add_func("/template/any-text-survives", test_any_text_survives_folding);
    return g_test_run();
}
