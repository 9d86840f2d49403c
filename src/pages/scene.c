#include "pages/scene.h"

const BtInkColours bt_inks[BT_INKS] = {
    [BT_INK_PAPER] = {"paper", 0xffffff, 0x181c22},
    [BT_INK_TEXT] = {"text", 0x1d232b, 0xe7ebf0},
    [BT_INK_MUTED] = {"muted", 0x5b6572, 0x9da8b5},
    [BT_INK_GRID] = {"grid", 0xe1e5ea, 0x303741},
    [BT_INK_FAILED] = {"failed", 0xc4300f, 0xff8a6b},
    [BT_INK_SLOWER] = {"slower", 0xc4300f, 0xff8a6b},
    [BT_INK_FASTER] = {"faster", 0x0a6e8a, 0x6cd0e8},
};

static void clear_shape(void *data)
{
    BtShape *shape = data;

    if (shape->corners)
        g_array_unref(shape->corners);
    g_free(shape->text);
    g_free(shape->url);
}

BtScene *bt_scene_new(int width, int height, const char *title)
{
    BtScene *scene = g_new(BtScene, 1);

    *scene = (BtScene){width, height, g_strdup(title), g_array_new(false, false, sizeof(BtShape))};
    g_array_set_clear_func(scene->shapes, clear_shape);
    return scene;
}

void bt_scene_free(BtScene *scene)
{
    g_array_unref(scene->shapes);
    g_free(scene->title);
    g_free(scene);
}

void bt_scene_add(BtScene *scene, BtShape shape)
{
    g_array_append_val(scene->shapes, shape);
}

GArray *bt_corners_new(const BtXy *corners, guint count)
{
    return g_array_append_vals(g_array_new(false, false, sizeof(BtXy)), corners, count);
}

GArray *bt_corners_of_box(BtBox box)
{
    double right = box.x + box.width, bottom = box.y + box.height;
    BtXy corners[] = {{box.x, box.y}, {right, box.y}, {right, bottom}, {box.x, bottom}};

    return bt_corners_new(corners, G_N_ELEMENTS(corners));
}
