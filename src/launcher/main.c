/* buildtrend-launch: runs one compile or link, and records what it cost. It starts once for each
 * command of a build, so it links nothing but libc. */
#include "launcher/record.h"
#include "launcher/words.h"

#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "Usage: buildtrend-launch [OPTION...] COMPILER [ARGUMENT...]\n"
    "Runs a compile or a link, and records its time, memory and outputs in the folder\n"
    "$BUILDTREND_LOG, for `buildtrend import`. With no folder it just runs the command.\n"
    "\n"
    "  --build-dir=FOLDER  record in FOLDER/buildtrend-log if the variable is not set\n"
    "  --target=NAME       the target that the command belongs to\n"
    "  --help, --version\n";

int main(int argc, char **argv)
{
    const char *log = getenv("BUILDTREND_LOG");
    BtRecordOptions options = {.log = log && *log ? log : NULL};
    char **command = argv + (argc > 0);
    BtRecord record;
    BtRun run;

    for (; *command && **command == '-'; command++) {
        if (bt_starts_with(*command, "--build-dir=")) {
            options.build_dir = strchr(*command, '=') + 1;
        } else if (bt_starts_with(*command, "--target=")) {
            options.target = strchr(*command, '=') + 1;
        } else if (bt_word_among(*command, " --help -h ")) {
            return fputs(usage, stdout) < 0;
        } else if (strcmp(*command, "--version") == 0) {
            return puts("buildtrend-launch " BT_VERSION) < 0;
        } else if (strcmp(*command, "--") != 0) {
            fprintf(stderr, "buildtrend-launch: unknown option %s\n%s", *command, usage);
            return 2;
        }
    }
    /* As when it is both CMake's launcher and part of $CC: one record is enough. */
    while (*command && command[1] && command[1][0] != '-' &&
           strcmp(bt_file_name(*command), "buildtrend-launch") == 0)
        command++;
    if (!*command) {
        fputs(usage, stderr);
        return 2;
    }
    if (!options.log && !options.build_dir)
        return bt_run_exec(command);
    bt_record_prepare(&record, &options, command);
    bool has_run = bt_run_measured(command, &run);
    if (has_run)
        bt_record_write(&record, &run);
    bt_record_clear(&record);
    if (!has_run)
        return bt_run_exec(command);
    bt_run_reraise_signal(&run);
    return bt_run_result(&run);
}
