#include "base/limits.h"
#include "formats/input.h"

#include <string.h>
#include <zlib.h>
#include <zstd.h>

static GString *gzipped(const GString *plain)
{
    z_stream stream = {.next_in = (Bytef *)plain->str, .avail_in = (uInt)plain->len};
    GString *packed = g_string_set_size(g_string_new(NULL), compressBound(plain->len) + 32);

    deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
    stream.next_out = (Bytef *)packed->str;
    stream.avail_out = (uInt)packed->len;
    g_assert_cmpint(deflate(&stream, Z_FINISH), ==, Z_STREAM_END);
    deflateEnd(&stream);
    return g_string_truncate(packed, stream.total_out);
}

static GString *zstd_packed(const GString *plain)
{
    GString *packed = g_string_set_size(g_string_new(NULL), ZSTD_compressBound(plain->len));

    return g_string_truncate(packed,
                             ZSTD_compress(packed->str, packed->len, plain->str, plain->len, 1));
}

static GString *unpacked(const GString *plain)
{
    return g_string_new_len(plain->str, (gssize)plain->len);
}

static GString *(*const packers[])(const GString *) = {unpacked, gzipped, zstd_packed};

/* Characters of every width, so that some straddle the buffers' edges. */
static GString *sample_text(int characters)
{
    static const char *const pieces[] = {"a", "z", "\n", "é", "€", "🙂"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    GString *text = g_string_new("{ ");

    while (characters-- > 0)
        g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
    return text;
}

static BtInput *open_bytes(const char *bytes, size_t size)
{
    BtInput *input = bt_input_from_memory("sample", bytes, size, NULL);

    g_assert_nonnull(input);
    return input;
}

static void assert_reads_as(const GString *bytes, const GString *want)
{
    static const size_t sizes[] = {1, 100000, 7, 4096, 65536};
    g_autoptr(BtInput) input = open_bytes(bytes->str, bytes->len);
    g_autoptr(GString) got = g_string_new(NULL);

    g_assert_true(g_str_has_prefix(want->str, bt_input_head(input, NULL)));
    for (size_t i = 0, asked = 0; got->len == asked; asked += sizes[i++ % 5])
        g_assert_true(bt_input_append(input, got, sizes[i % 5], NULL));
    g_assert_true(g_string_equal(got, want));
    BtDigest read = bt_input_digest(input), whole = bt_digest(want->str, want->len);
    g_assert_true(bt_digest_equal(&read, &whole));
}

static void test_every_wrapping_gives_the_same_text(void)
{
    g_autoptr(GString) text = sample_text(150000);
    g_autoptr(GString) marked = g_string_prepend(unpacked(text), "\xef\xbb\xbf");
    g_autoptr(GString) empty = g_string_new(NULL);

    for (size_t p = 0; p < G_N_ELEMENTS(packers); p++) {
        g_autoptr(GString) packed = packers[p](text);
        g_autoptr(GString) packed_marked = packers[p](marked);
        g_autoptr(GString) packed_empty = packers[p](empty);

        assert_reads_as(packed, text);
        assert_reads_as(packed_marked, text);
        assert_reads_as(packed_empty, empty);
    }
}

static void test_only_one_layer_is_undone(void)
{
    g_autoptr(GString) text = sample_text(100);
    g_autoptr(GString) once = zstd_packed(text);
    g_autoptr(GString) twice = zstd_packed(once);

    assert_reads_as(twice, once);
}

static void test_joined_archives(void)
{
    g_autoptr(GString) text = sample_text(100);
    g_autoptr(GString) twice = g_string_append(unpacked(text), text->str);

    for (size_t p = 0; p < G_N_ELEMENTS(packers); p++) {
        g_autoptr(GString) packed = packers[p](text);
        g_autoptr(GString) joined =
            g_string_append_len(unpacked(packed), packed->str, (gssize)packed->len);
        assert_reads_as(joined, twice);
    }
}

static void assert_refused(const char *bytes, size_t size, BtErrorCode code)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(BtInput) input = open_bytes(bytes, size);

    g_assert_null(bt_input_read_all(input, &error));
    g_assert_error(error, BT_ERROR, (int)code);
    g_assert_true(g_str_has_prefix(error->message, "sample: "));
}

static void test_cut_off_or_damaged(void)
{
    g_autoptr(GString) text = sample_text(300);

    for (size_t p = 1; p < G_N_ELEMENTS(packers); p++) {
        g_autoptr(GString) packed = packers[p](text);
        for (size_t size = 4; size < packed->len; size++)
            assert_refused(packed->str, size, BT_ERROR_INPUT);
        g_string_append(packed, "trailing text");
        assert_refused(packed->str, packed->len, BT_ERROR_INPUT);
    }

    g_autoptr(GString) gzip = gzipped(text);
    gzip->str[gzip->len - 8] ^= 1; /* in the checksum */
    assert_refused(gzip->str, gzip->len, BT_ERROR_INPUT);
}

static void test_limits(void)
{
    const BtLimits usual = bt_limits;
    g_autoptr(GString) text = sample_text(100000);
    g_autoptr(GString) packed = zstd_packed(text);

    bt_limits.unpacked_bytes = bt_limits.field_bytes = (int64_t)text->len;
    assert_reads_as(packed, text);
    bt_limits.unpacked_bytes--;
    assert_refused(packed->str, packed->len, BT_ERROR_LIMIT);
    bt_limits.unpacked_bytes++;
    bt_limits.field_bytes--;
    assert_refused(packed->str, packed->len, BT_ERROR_LIMIT);
    bt_limits = usual;
}

static void test_nothing_past_the_limit_is_read(void)
{
    const BtLimits usual = bt_limits;
    g_autoptr(GString) text = sample_text(100000);
    g_autoptr(GString) packed = zstd_packed(text);
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) got = g_string_new(NULL);

    bt_limits.unpacked_bytes = (int64_t)text->len - 10;
    g_autoptr(BtInput) input = open_bytes(packed->str, packed->len);
    g_assert_false(bt_input_append(input, got, text->len, &error));
    g_assert_error(error, BT_ERROR, BT_ERROR_LIMIT);
    g_assert_cmpint(got->len, ==, bt_limits.unpacked_bytes);
    bt_limits = usual;
}

static void test_lines(void)
{
    g_autofree char *wide = g_strnfill(200000, 'x');
    g_autofree char *text = g_strconcat("a\r\n\n", wide, "\r\nlast", NULL);
    const char *const want[] = {"a", "", wide, "last"};
    g_autoptr(BtInput) input = open_bytes(text, strlen(text));
    g_autoptr(GString) line = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(want); i++) {
        g_assert_cmpint(bt_input_read_line(input, line, NULL), ==, 1);
        g_assert_cmpstr(line->str, ==, want[i]);
    }
    g_assert_cmpint(bt_input_read_line(input, line, NULL), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/input/wrappings", test_every_wrapping_gives_the_same_text);
    g_test_add_func("/input/one-layer", test_only_one_layer_is_undone);
    g_test_add_func("/input/joined-archives", test_joined_archives);
    g_test_add_func("/input/cut-off-or-damaged", test_cut_off_or_damaged);
    g_test_add_func("/input/limits", test_limits);
    g_test_add_func("/input/nothing-past-the-limit", test_nothing_past_the_limit_is_read);
    g_test_add_func("/input/lines", test_lines);
    return g_test_run();
}
