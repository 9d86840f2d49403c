/* What wraps the formats: compression, zip archives and the history file. */
#include "fuzz.h"

#include "base/limits.h"
#include "formats/archive.h"
#include "history/history.h"

#include <string.h>
#include <zlib.h>
#include <zstd.h>

enum { MAX_WRAPPED_SEED = 600 };

/* NULL if the input is refused. */
static GString *decode(const char *bytes, size_t size, size_t piece_size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(BtInput) input = bt_input_from_memory("input", bytes, size, &error);
    g_autoptr(GString) text = g_string_new(NULL);
    bool ok = input != NULL;

    for (size_t asked = 0; ok && text->len == asked; asked += piece_size)
        ok = bt_input_append(input, text, piece_size, &error);
    fuzz_check_outcome(ok, error);
    g_assert_cmpint(text->len, <=, bt_limits.unpacked_bytes);
    return ok ? g_steal_pointer(&text) : NULL;
}

static void run_decoder(G_GNUC_UNUSED const FuzzTarget *target, const char *bytes, size_t size)
{
    g_autoptr(GString) whole = decode(bytes, size, 1 << 16);
    g_autoptr(GString) pieced = decode(bytes, size, size + 1);

    g_assert_true(whole && pieced ? g_string_equal(whole, pieced) : whole == pieced);
}

static void add_gzip_seed(const char *bytes, size_t size)
{
    enum { GZIP_WINDOW_BITS = 15 + 16, MEMORY_LEVEL = 8 };
    unsigned char packed[MAX_WRAPPED_SEED * 5];
    z_stream gzip = {.next_in = (unsigned char *)bytes,
                     .avail_in = (uInt)size,
                     .next_out = packed,
                     .avail_out = sizeof packed};

    deflateInit2(&gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL, Z_FILTERED);
    g_assert_cmpint(deflate(&gzip, Z_FINISH), ==, Z_STREAM_END);
    fuzz_add_seed(packed, gzip.total_out);
    deflateEnd(&gzip);
}

static void seed_decoder(G_GNUC_UNUSED const FuzzTarget *target, const char *bytes, size_t size)
{
    char packed[MAX_WRAPPED_SEED * 5];

    if (size > MAX_WRAPPED_SEED)
        return;
    fuzz_add_seed(packed, ZSTD_compress(packed, sizeof packed, bytes, size, 1));
    add_gzip_seed(bytes, size);
}

static BtSpool *spool_of(const char *bytes, size_t size)
{
    BtSpool *spool = bt_spool_new();

    g_assert_true(bt_spool_write(spool, bytes, size, NULL));
    return spool;
}

static void run_zip(G_GNUC_UNUSED const FuzzTarget *target, const char *bytes, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(BtSpool) spool = spool_of(bytes, size);
    g_autoptr(BtZip) zip = bt_zip_open("input", spool, bt_limits.unpacked_bytes, &error);
    int64_t unpacked = 0;
    const char *path;
    int status = -1;

    while (zip && (status = bt_zip_next(zip, &path, &error)) > 0) {
        g_autoptr(BtSpool) member = bt_zip_unpack(zip, &error);
        fuzz_check_outcome(member, error);
        g_clear_error(&error);
        g_assert_nonnull(path);
        unpacked += member ? bt_spool_size(member) : 0;
    }
    fuzz_check_outcome(status == 0, error);
    g_assert_cmpint(unpacked, <=, bt_limits.unpacked_bytes);
}

static void seed_zip(G_GNUC_UNUSED const FuzzTarget *target, const char *bytes, size_t size)
{
    g_autoptr(BtSpool) spool = spool_of(bytes, size);

    if (bt_zip_recognise(spool))
        fuzz_add_seed(bytes, size);
}

/* Returns how many records the history then has. */
static guint merge(BtHistory *history, const char *bytes, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(BtInput) input = bt_input_from_memory("input", bytes, size, &error);
    bool merged = input && bt_history_merge_input(history, input, &error);
    g_autoptr(GPtrArray) records = bt_history_records(history);

    fuzz_check_outcome(merged, error);
    return records->len;
}

static void run_history(G_GNUC_UNUSED const FuzzTarget *target, const char *bytes, size_t size)
{
    g_autoptr(BtHistory) history = bt_history_new();
    guint count = merge(history, bytes, size);

    g_assert_cmpuint(merge(history, bytes, size), ==, count);
}

static void seed_history(G_GNUC_UNUSED const FuzzTarget *target, const char *bytes, size_t size)
{
    if (*bytes == '{' && strstr(bytes, "\"sections\""))
        fuzz_add_seed(bytes, size);
}

const FuzzTarget fuzz_container_targets[] = {
    {"decoder", run_decoder, seed_decoder},
    {"zip", run_zip, seed_zip},
    {"history", run_history, seed_history},
    {NULL},
};
