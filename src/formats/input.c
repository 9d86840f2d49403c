#include "formats/input.h"

#include "base/gzip.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "formats/archive.h"

#include <stdio.h>
#include <sys/stat.h>

enum { BUFFER_SIZE = 64 * 1024 };

/* It has one source. A compressed input's is a decoder that draws on another input, `below`. */
struct BtInput {
    char *name;
    FILE *file;
    const BtSpool *spool;
    const char *memory;
    BtInput *below;
    BtDecoder *decoder;

    int64_t size; /* of the file or the memory; 0 for a pipe */
    int64_t produced;
    bool ended, has_path;
    int stopped; /* atomic */
    GError
        *failure; /* met while reading ahead, and reported once the bytes before it are used up */
    BtDigester *digester;
    char *buffer;
    size_t at, end; /* the part of the buffer that is not used yet */
};

static gssize read_file(BtInput *input, char *into, size_t size)
{
    size_t count = fread(into, 1, size, input->file);

    if (ferror(input->file))
        bt_fail_errno(&input->failure, "cannot read %s", input->name);
    else if (input->size > BUFFER_SIZE)
        bt_progress("Reading %s: %.0f%%", input->name, 100.0 * input->produced / input->size);
    if (count < size && input->has_path)
        fclose(g_steal_pointer(&input->file));
    return (gssize)count;
}

static gssize read_source(BtInput *input, char *into, size_t size)
{
    const char *fault = NULL;

    if (input->file)
        return read_file(input, into, size);
    if (input->spool)
        return bt_spool_read(input->spool, input->produced, into, size, &input->failure);
    if (input->memory) {
        size = MIN(size, (size_t)(input->size - input->produced));
        memcpy(into, input->memory + input->produced, size);
        return (gssize)size;
    }
    gssize count = input->decoder ? input->decoder->read(input->decoder, into, size, &fault) : 0;
    if (input->decoder && count <= 0 && bt_check(input->below->failure, &input->failure) &&
        count < 0)
        bt_fail(&input->failure, BT_ERROR_INPUT,
                "%s: the %s data is cut off or damaged in its first %" G_GINT64_FORMAT " bytes: %s",
                input->name, input->decoder->name, input->below->produced, fault);
    return count;
}

static bool check_size(const BtInput *input, const char *what, int64_t size, int64_t limit,
                       GError **error)
{
    if (size <= limit)
        return true;
    g_autoptr(GString) shown = g_string_new(NULL);
    bt_append_bytes(shown, (double)limit);
    return bt_fail(error, BT_ERROR_LIMIT, "%s: %s is larger than the limit of %s", input->name,
                   what, shown->str);
}

/* Fills the buffer if it is used up, with no byte past the limit. False if nothing is left. */
static bool has_more(BtInput *input)
{
    if (input->at < input->end)
        return true;
    input->ended |= g_atomic_int_get(&input->stopped);
    for (input->at = input->end = 0; !input->ended && input->end < BUFFER_SIZE;) {
        gssize count = read_source(input, input->buffer + input->end, BUFFER_SIZE - input->end);

        input->end += (size_t)CLAMP(count, 0, bt_limits.unpacked_bytes - input->produced);
        input->produced += MAX(count, 0);
        if (!input->failure)
            check_size(input, "its content", input->produced, bt_limits.unpacked_bytes,
                       &input->failure);
        input->ended = count <= 0 || input->failure;
    }
    input->buffer[input->end] = '\0';
    return input->end > 0;
}

void bt_input_stop(BtInput *input)
{
    g_atomic_int_set(&input->stopped, true);
}

static size_t lend_buffer(void *source, const void **bytes)
{
    BtInput *input = source;

    has_more(input);
    *bytes = input->buffer;
    input->at = input->end;
    return input->end;
}

static BtInput *layer_new(const char *name, BtInput source)
{
    BtInput *input = g_new(BtInput, 1);

    *input = source;
    input->name = g_strdup(name);
    input->buffer = g_malloc(BUFFER_SIZE + 1);
    has_more(input);
    return input;
}

static BtInput *input_new(const char *name, BtInput source, GError **error)
{
    g_autoptr(BtInput) input = layer_new(name, source);

    if (!bt_check(input->failure, error))
        return NULL;
    BtDecoder *decoder = bt_gzip_decoder(input->buffer, input->end);
    if (decoder || (decoder = bt_zstd_decoder(input->buffer, input->end))) {
        decoder->pull = lend_buffer;
        decoder->source = input;
        input = layer_new(
            name, (BtInput){.below = input, .decoder = decoder, .has_path = source.has_path});
    }
    if (g_str_has_prefix(input->buffer, BT_BYTE_ORDER_MARK))
        input->at = strlen(BT_BYTE_ORDER_MARK);
    input->digester = bt_digester_new();
    return g_steal_pointer(&input);
}

BtInput *bt_input_open(const char *path, GError **error)
{
    bool has_path = !bt_equal(path, "-");
    FILE *file = has_path ? fopen(path, "re") : stdin;
    struct stat status;

    if (!file) {
        bt_fail_errno(error, "cannot read %s", path);
        return NULL;
    }
    int64_t size = fstat(fileno(file), &status) == 0 ? status.st_size : 0;
    return input_new(has_path ? path : "standard input",
                     (BtInput){.file = file, .size = size, .has_path = has_path}, error);
}

BtInput *bt_input_from_spool(const char *name, const BtSpool *spool, GError **error)
{
    return input_new(name, (BtInput){.spool = spool}, error);
}

BtInput *bt_input_from_memory(const char *name, const void *bytes, size_t size, GError **error)
{
    return input_new(name, (BtInput){.memory = bytes, .size = (int64_t)size}, error);
}

void bt_input_free(BtInput *input)
{
    if (!input)
        return;
    if (input->file && input->has_path)
        fclose(input->file);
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

bool bt_input_append(BtInput *input, GString *text, size_t size, GError **error)
{
    for (size_t count; size > 0 && has_more(input); size -= count) {
        count = MIN(size, input->end - input->at);
        g_string_append_len(text, take(input, count), (gssize)count);
    }
    return size == 0 || bt_check(input->failure, error);
}

int bt_input_read_line(BtInput *input, GString *line, GError **error)
{
    const char *newline = NULL;

    g_string_truncate(line, 0);
    while (!newline && has_more(input)) {
        const char *start = input->buffer + input->at;

        newline = memchr(start, '\n', input->end - input->at);
        size_t count = newline ? (size_t)(newline - start) : input->end - input->at;
        if (!check_size(input, "a line", (int64_t)(line->len + count), bt_limits.field_bytes,
                        error))
            return -1;
        g_string_append_len(line, take(input, count), (gssize)count);
    }
    if (newline)
        take(input, 1);
    else if (input->failure || line->len == 0)
        return bt_check(input->failure, error) ? 0 : -1;
    if (line->len > 0 && line->str[line->len - 1] == '\r')
        g_string_truncate(line, line->len - 1);
    return 1;
}

GString *bt_input_read_all(BtInput *input, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    bool ok = bt_input_append(input, text, (size_t)bt_limits.field_bytes + 1, error) &&
              check_size(input, "the document", (int64_t)text->len, bt_limits.field_bytes, error);

    return ok ? g_steal_pointer(&text) : NULL;
}

BtDigest bt_input_digest(const BtInput *input)
{
    return bt_digester_get(input->digester);
}
