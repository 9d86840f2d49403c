/* Configure.xml. */
#include "formats/ctest/reader.h"

#include <string.h>

/* Counts warnings by the line, as CDash does. */
static void close_log(BtXmlReader *reader, const BtXmlElement *element)
{
    json_int_t warnings = 0;
    char *rest;

    bt_ctest_part_text(reader, element);
    for (char *line = strtok_r(element->text, "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest))
        warnings += strstr(line, "CMake Warning") || strstr(line, "WARNING:");
    json_object_set_new(reader->details, "warnings", json_integer(warnings));
}

static void close_status(BtXmlReader *reader, const BtXmlElement *element)
{
    BtPart *part = &reader->part;

    bt_ctest_number(element->name, element->text, &bt_ctest_whole_number, &part->exit_code,
                    element->error);
    part->failed |= bt_known(part->exit_code) && part->exit_code != 0;
}

const BtXmlRule bt_ctest_configure_rules[] = {
    BT_CTEST_TEXT("StartConfigureTime", bt_ctest_epoch, part.start_ms),
    BT_CTEST_TEXT("EndConfigureTime", bt_ctest_epoch, part.end_ms),
    BT_CTEST_TEXT("ConfigureCommand", bt_ctest_part_text, part.line),
    BT_CTEST_TEXT("Log", close_log, part.log),
    {"ConfigureStatus", NULL, close_status},
    {"Commands", NULL, NULL, bt_ctest_command_rules},
    {"Labels", NULL, NULL, bt_ctest_part_label_rules},
    {"ElapsedMinutes", NULL, bt_ctest_elapsed_minutes},
    {0},
};
