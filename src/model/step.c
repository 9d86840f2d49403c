#include "model/step.h"

#include "base/text.h"

const char *const bt_step_kind_names[] = {"build", "section", "target",   "command",
                                          "test",  "header",  "template", NULL};
const char *const bt_test_status_names[] = {"passed", "failed", "notrun", NULL};
const char *const bt_target_type_names[] = {"object", "library", "executable",
                                            "custom", "other",   NULL};

const char *const bt_command_kind_names[] = {
    "compile",     "link",          "custom", "install", "configure", "generate",
    "cmake_build", "cmake_install", "ctest",  "build",   "other",     NULL};

double bt_measurement_number(const BtMeasurement *measurement)
{
    double number = NAN;

    if (!bt_nonempty(measurement->type) || g_str_has_prefix(measurement->type, "numeric"))
        bt_parse_double(measurement->text, &number);
    return number;
}

const char *bt_target_type(const char *cmake_type)
{
    if (bt_equal(cmake_type, "OBJECT_LIBRARY"))
        return "object";
    if (bt_equal(cmake_type, "EXECUTABLE"))
        return "executable";
    if (bt_equal(cmake_type, "UTILITY"))
        return "custom";
    return cmake_type && g_str_has_suffix(cmake_type, "_LIBRARY") ? "library" : "other";
}

bool bt_command_encloses(const char *kind)
{
    static const char *const enclosing[] = {"cmake_build", "cmake_install", "ctest", "build", NULL};

    return g_strv_contains(enclosing, kind);
}

int64_t bt_command_size(const BtCommand *command)
{
    int64_t size = BT_UNKNOWN;

    for (size_t i = 0; i < command->output_count && !command->rewritten; i++)
        size = bt_add_known(size, command->outputs[i].size);
    return size;
}

bool bt_test_is_benchmark(const BtTest *test)
{
    return g_strcmp0(test->details, BT_BENCHMARK) == 0;
}
