#include "model/mask.h"

#include "base/text.h"
#include "formats/stream/layout.h"
#include "model/credential.h"
#include "model/key.h"

/* A value that is copied when it is first changed. */
typedef struct {
    const char *value;
    size_t size;
    GPtrArray *memory;
    bool is_public;
    char *copy;
} CopyOnWrite;

static void set(CopyOnWrite *cow, size_t offset, const void *member, size_t size)
{
    if (!cow->copy) {
        cow->copy = memcpy(g_malloc(cow->size), cow->value, cow->size);
        g_ptr_array_add(cow->memory, cow->copy);
    }
    memcpy(cow->copy + offset, member, size);
}

/* Takes `masked`, and does nothing if that is NULL. */
static void set_pointer(CopyOnWrite *cow, size_t offset, void *masked)
{
    if (!masked)
        return;
    g_ptr_array_add(cow->memory, masked);
    set(cow, offset, (const void *)&masked, sizeof masked);
}

static const void *mask_texts(const char *const *texts, GPtrArray *memory)
{
    CopyOnWrite list = {(const char *)texts, (g_strv_length((char **)texts) + 1) * sizeof *texts,
                        memory};

    for (size_t i = 0; texts[i]; i++)
        set_pointer(&list, i * sizeof *texts, bt_mask_text(texts[i]));
    return list.copy;
}

static const void *mask_items(const BtLayout *layout, const char *items, size_t count,
                              const CopyOnWrite *owner)
{
    CopyOnWrite list = {items, count * layout->size, owner->memory};

    for (size_t offset = 0; offset < list.size; offset += layout->size) {
        const void *item = bt_stream_mask(layout, items + offset, owner->is_public, owner->memory);

        if (item != items + offset)
            set(&list, offset, item, layout->size);
    }
    return list.copy;
}

static void mask_field(CopyOnWrite *cow, const BtField *field)
{
    const void *pointer = *(const void *const *)(cow->value + field->offset), *list = NULL;
    size_t size = *(const size_t *)(cow->value + field->count_offset);

    if (!pointer)
        return;
    if (field->type == BT_FIELD_TEXTS) {
        list = mask_texts((const char *const *)pointer, cow->memory);
    } else if (field->type == BT_FIELD_ARRAY) {
        list = mask_items(field->items, pointer, size, cow);
    } else if (field->type == BT_FIELD_BYTES) {
        char *masked = bt_mask_bytes(pointer, &size);

        set_pointer(cow, field->offset, masked);
        if (masked)
            set(cow, field->count_offset, &size, sizeof size);
    } else {
        set_pointer(cow, field->offset,
                    field->type == BT_FIELD_JSON ? bt_mask_json(pointer, &(size_t){strlen(pointer)})
                                                 : bt_mask_text(pointer));
    }
    if (list)
        set(cow, field->offset, (const void *)&list, sizeof list);
}

/* The mark is too short to tell what the credential was. */
static char *mask_name(const char *name)
{
    g_autofree char *masked = bt_mask_text(name);

    if (!masked)
        return NULL;
    g_autoptr(GString) key = g_string_new(NULL);
    bt_test_key(key, name);
    BtDigest digest = bt_digest(key->str, key->len);
    return g_strdup_printf("%s #%02x%02x", masked, digest.bytes[0], digest.bytes[1]);
}

const void *bt_stream_mask(const BtLayout *layout, const void *value, bool is_public,
                           GPtrArray *memory)
{
    const unsigned with_text = 1 << BT_FIELD_TEXT | 1 << BT_FIELD_REQUIRED_TEXT |
                               1 << BT_FIELD_JSON | 1 << BT_FIELD_TEXTS | 1 << BT_FIELD_BYTES |
                               1 << BT_FIELD_ARRAY;
    CopyOnWrite cow = {value, layout->size, memory, is_public};

    for (const BtField *field = layout->fields; field->name; field++) {
        BtMasking masking = field->masking ? field->masking(value) : BT_MASK_CREDENTIALS;

        if (masking == BT_MASK_ALL)
            set_pointer(&cow, field->offset, g_strdup(BT_MASK));
        else if (masking == BT_MASK_NAME)
            set_pointer(&cow, field->offset,
                        mask_name(*(const char *const *)(cow.value + field->offset)));
        else if ((masking == BT_MASK_CREDENTIALS || (masking == BT_MASK_IF_PUBLIC && is_public)) &&
                 with_text & 1U << field->type)
            mask_field(&cow, field);
    }
    return cow.copy ? cow.copy : value;
}
