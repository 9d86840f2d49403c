#include "forge/forge.h"

#include "base/log.h"
#include "formats/input.h"
#include "formats/json_read.h"

#include <string.h>

static void free_pipeline(void *data)
{
    BtPipeline *pipeline = data;

    g_free(pipeline->id);
    json_decref(pipeline->listed);
    g_free(pipeline);
}

GPtrArray *bt_pipelines_from(const json_t *listed)
{
    GPtrArray *pipelines = g_ptr_array_new_with_free_func(free_pipeline);

    for (size_t i = 0; i < json_array_size(listed); i++) {
        json_t *item = json_array_get(listed, i);
        char *id = bt_json_id(item, "id");

        if (id) {
            BtPipeline *pipeline = g_new(BtPipeline, 1);

            *pipeline = (BtPipeline){id, json_incref(item)};
            g_ptr_array_add(pipelines, pipeline);
        }
    }
    return pipelines;
}

static json_t *read_only_record(const char *name, const BtSpool *file, GError **error)
{
    g_autoptr(BtInput) input = bt_input_from_spool(name, file, error);

    return input ? bt_json_load(input, NULL, error) : NULL;
}

json_t *bt_read_job_record(const char *name, const BtSpool *file)
{
    g_autoptr(GError) error = NULL;
    json_t *record = read_only_record(name, file, &error);

    if (!record)
        bt_warn("%s; it is left out", error->message);
    return record;
}
