#include "formats/input.h"

#include "base/gzip.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "formats/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUFFER_SIZE = 64 * 1024, DIRECT_READ_SIZE = 4096 };

/* A compressed input has its decoder draw on another input, `below`. */
struct BtInput {
    char *name;
    gssize (*produce)(BtInput *input, char *into, size_t size, GError **error);
    int fd;
    bool has_path;
    const BtSpool *spool;
    const char *memory;
    BtInput *below;
    BtDecoder *decoder;

    int64_t size; /* of the file or the memory; 0 for a pipe */
    int64_t produced;
    bool ended;
    GError *failure; /* met while reading ahead, and told once the bytes before it are used up */
    BtDigester *digester;
    char *buffer;
    size_t at, end; /* the part of the buffer that is not used yet */
};

static gssize produce_from_file(BtInput *input, char *into, size_t size, GError **error)
{
    gssize count;

    do
        count = read(input->fd, into, size);
    while (count < 0 && errno == EINTR);
    if (count < 0)
        bt_fail_errno(error, "cannot read %s", input->name);
    else if (input->size > BUFFER_SIZE)
        bt_progress("Reading %s: %.0f%%", input->name, 100.0 * input->produced / input->size);
    if (count == 0) {
        close(input->fd);
        input->fd = -1;
    }
    return count;
}

static gssize produce_from_spool(BtInput *input, char *into, size_t size, GError **error)
{
    return bt_spool_read(input->spool, input->produced, into, size, error);
}

static gssize produce_from_memory(BtInput *input, char *into, size_t size, GError **error)
{
    size_t count = MIN(size, (size_t)(input->size - input->produced));

    (void)error;
    if (count > 0)
        memcpy(into, input->memory + input->produced, count);
    return (gssize)count;
}

static bool fail_too_large(const BtInput *input, const char *what, int64_t limit, GError **error)
{
    g_autoptr(GString) size = g_string_new(NULL);

    bt_append_bytes(size, (double)limit);
    return bt_fail(error, BT_ERROR_LIMIT, "%s: %s is larger than the limit of %s", input->name,
                   what, size->str);
}

/* Gives 0 at the end and after a failure, and no byte past the limit. */
static size_t produce(BtInput *input, char *into, size_t size)
{
    gssize count = input->ended ? 0 : input->produce(input, into, size, &input->failure);
    int64_t room = MAX(bt_limits.unpacked_bytes - input->produced, 0);

    input->produced += MAX(count, 0);
    if (!input->failure && input->produced > bt_limits.unpacked_bytes)
        fail_too_large(input, "its content", bt_limits.unpacked_bytes, &input->failure);
    input->ended = count <= 0 || input->failure;
    return (size_t)CLAMP(count, 0, room);
}

/* Tops the buffer up, and tells whether that added anything. */
static bool fill(BtInput *input)
{
    size_t kept = input->end - input->at;

    memmove(input->buffer, input->buffer + input->at, kept);
    input->at = 0;
    input->end = kept;
    while (!input->ended && input->end < BUFFER_SIZE)
        input->end += produce(input, input->buffer + input->end, BUFFER_SIZE - input->end);
    input->buffer[input->end] = '\0';
    return input->end > kept;
}

/* What a read returns once no bytes are left. */
static int at_end(const BtInput *input, GError **error)
{
    return bt_check(input->failure, error) ? 0 : -1;
}

static size_t lend_buffer(void *source, const void **bytes)
{
    BtInput *input = source;

    if (input->at == input->end)
        fill(input);
    *bytes = input->buffer;
    input->at = input->end;
    return input->end;
}

static gssize produce_from_decoder(BtInput *input, char *into, size_t size, GError **error)
{
    const char *fault = NULL;
    gssize count = input->decoder->read(input->decoder, into, size, &fault);

    if (count <= 0 && at_end(input->below, error) < 0)
        return -1;
    if (count < 0)
        bt_fail(error, BT_ERROR_INPUT,
                "%s: the %s data is cut off or damaged in its first %" G_GINT64_FORMAT " bytes: %s",
                input->name, input->decoder->name, input->below->produced, fault);
    return count;
}

static BtInput *layer_new(const char *name, BtInput source)
{
    BtInput *input = g_new(BtInput, 1);

    *input = source;
    input->name = g_strdup(name);
    input->buffer = g_malloc(BUFFER_SIZE + 1);
    fill(input);
    return input;
}

static BtInput *decompressed(BtInput *below)
{
    BtDecoder *decoder = bt_gzip_decoder(below->buffer, below->end);

    if (!decoder && !(decoder = bt_zstd_decoder(below->buffer, below->end)))
        return below;
    decoder->pull = lend_buffer;
    decoder->source = below;
    return layer_new(
        below->name,
        (BtInput){.produce = produce_from_decoder, .below = below, .decoder = decoder});
}

static BtInput *input_new(const char *name, BtInput source, GError **error)
{
    g_autoptr(BtInput) input = layer_new(name, source);

    if (at_end(input, error) < 0)
        return NULL;
    input = decompressed(input);
    if (g_str_has_prefix(input->buffer, BT_BYTE_ORDER_MARK))
        input->at = strlen(BT_BYTE_ORDER_MARK);
    input->digester = bt_digester_new();
    return g_steal_pointer(&input);
}

BtInput *bt_input_open(const char *path, GError **error)
{
    bool is_stdin = bt_equal(path, "-");
    int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;

    if (fd < 0) {
        bt_fail_errno(error, "cannot read %s", path);
        return NULL;
    }
    int64_t size = fstat(fd, &status) == 0 ? status.st_size : 0;
    BtInput *input =
        input_new(is_stdin ? "standard input" : path,
                  (BtInput){.produce = produce_from_file, .fd = fd, .size = size}, error);
    if (input)
        input->has_path = !is_stdin;
    return input;
}

BtInput *bt_input_from_spool(const char *name, const BtSpool *spool, GError **error)
{
    return input_new(name, (BtInput){.produce = produce_from_spool, .spool = spool}, error);
}

BtInput *bt_input_from_memory(const char *name, const void *bytes, size_t size, GError **error)
{
    BtInput source = {.produce = produce_from_memory, .memory = bytes, .size = (int64_t)size};

    return input_new(name, source, error);
}

void bt_input_free(BtInput *input)
{
    if (!input)
        return;
    if (input->produce == produce_from_file && input->fd >= 0)
        close(input->fd);
    if (input->decoder)
        input->decoder->free(input->decoder);
    bt_input_free(input->below);
    g_clear_pointer(&input->digester, bt_digester_free);
    g_clear_error(&input->failure);
    g_free(input->buffer);
    g_free(input->name);
    g_free(input);
}

const char *bt_input_path(const BtInput *input)
{
    return input->has_path ? input->name : NULL;
}

const char *bt_input_name(const BtInput *input)
{
    return input->name;
}

const char *bt_input_head(const BtInput *input, size_t *size)
{
    if (size)
        *size = input->end - input->at;
    return input->buffer + input->at;
}

/* Marks `count` bytes of the buffer as read, and lends them. */
static const char *take(BtInput *input, size_t count)
{
    const char *bytes = input->buffer + input->at;

    bt_digester_add(input->digester, bytes, count);
    input->at += count;
    return bytes;
}

static bool has_more(BtInput *input)
{
    return input->at < input->end || fill(input);
}

gssize bt_input_read(BtInput *input, void *into, size_t size, GError **error)
{
    if (input->at == input->end && size >= DIRECT_READ_SIZE) {
        size_t count = produce(input, into, size);
        bt_digester_add(input->digester, into, count);
        return count > 0 ? (gssize)count : at_end(input, error);
    }
    if (!has_more(input))
        return at_end(input, error);
    size_t count = MIN(size, input->end - input->at);
    memcpy(into, take(input, count), count);
    return (gssize)count;
}

static bool append(BtInput *input, GString *text, size_t count, const char *what, GError **error)
{
    if ((int64_t)(text->len + count) > bt_limits.field_bytes)
        return fail_too_large(input, what, bt_limits.field_bytes, error);
    g_string_append_len(text, take(input, count), (gssize)count);
    return true;
}

int bt_input_read_line(BtInput *input, GString *line, GError **error)
{
    const char *newline = NULL;

    g_string_truncate(line, 0);
    while (!newline && has_more(input)) {
        const char *start = input->buffer + input->at;
        size_t left = input->end - input->at;

        newline = memchr(start, '\n', left);
        if (!append(input, line, newline ? (size_t)(newline - start) : left, "a line", error))
            return -1;
    }
    if (newline)
        take(input, 1);
    else if (input->failure || line->len == 0)
        return at_end(input, error);
    if (line->len > 0 && line->str[line->len - 1] == '\r')
        g_string_truncate(line, line->len - 1);
    return 1;
}

GString *bt_input_read_all(BtInput *input, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    while (has_more(input)) {
        if (!append(input, text, input->end - input->at, "the document", error))
            return NULL;
    }
    return at_end(input, error) < 0 ? NULL : g_steal_pointer(&text);
}

BtDigest bt_input_digest(const BtInput *input)
{
    return bt_digester_get(input->digester);
}
