#include "base/machine.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LINE_BYTES = PATH_MAX, MOST_CPUS = 8192 };

/* ARM has no name for its processors, but two numbers. */
static void read_cpu_model(char *model, size_t size)
{
    static const char *const keys[] = {"model name\t", "cpu\t", "uarch\t", "CPU implementer\t",
                                       "CPU part\t"};
    FILE *file = fopen("/proc/cpuinfo", "re");
    char line[LINE_BYTES];

    while (file && fgets(line, sizeof line, file) && !(line[0] == '\n' && *model)) {
        const char *value = strstr(line, ": ");

        for (size_t i = 0; value && i < sizeof keys / sizeof *keys; i++) {
            size_t used = strlen(model);

            if (strncmp(line, keys[i], strlen(keys[i])) == 0)
                snprintf(model + used, size - used, "%s%.*s", used ? " " : "",
                         (int)strcspn(value + 2, "\n"), value + 2);
        }
    }
    if (file)
        fclose(file);
}

/* The word at `index` of the file's first line. 0 if it is no number, as "max" is not. */
static int64_t read_number(const char *folder, const char *name, int index)
{
    char path[2 * PATH_MAX], line[LINE_BYTES] = "";

    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    const char *word = fgets(line, sizeof line, file);
    fclose(file);
    if (word && index > 0)
        word = strchr(word, ' ');
    return word ? strtoll(word, NULL, 10) : 0;
}

static void lower(int64_t *value, int64_t limit)
{
    if (limit > 0 && (*value <= 0 || limit < *value))
        *value = limit;
}

static void lower_to_quota(int64_t *cores, int64_t quota, int64_t period)
{
    if (quota > 0 && period > 0)
        lower(cores, (quota - 1) / period + 1);
}

/* A limit may be set on the group or on any above it. The files are those of versions 2 and 1. */
static void apply_cgroup(BtThisMachine *machine, const char *controllers, const char *group)
{
    char folder[PATH_MAX];
    size_t top = strlen("/sys/fs/cgroup/") + strlen(controllers);

    snprintf(folder, sizeof folder, "/sys/fs/cgroup/%s%s", controllers, group);
    for (char *end = folder + strlen(folder); end >= folder + top; end = strrchr(folder, '/')) {
        *end = '\0';
        lower_to_quota(&machine->cores, read_number(folder, "cpu.max", 0),
                       read_number(folder, "cpu.max", 1));
        lower_to_quota(&machine->cores, read_number(folder, "cpu.cfs_quota_us", 0),
                       read_number(folder, "cpu.cfs_period_us", 0));
        lower(&machine->memory, read_number(folder, "memory.max", 0));
        lower(&machine->memory, read_number(folder, "memory.limit_in_bytes", 0));
    }
}

static void apply_cgroups(BtThisMachine *machine)
{
    FILE *file = fopen("/proc/self/cgroup", "re");
    char line[LINE_BYTES];

    /* Each line is ID:CONTROLLERS:GROUP. */
    while (file && fgets(line, sizeof line, file)) {
        char *rest = line;

        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
        if (group)
            apply_cgroup(machine, controllers, group);
    }
    if (file)
        fclose(file);
}

void bt_this_machine(BtThisMachine *machine)
{
    cpu_set_t allowed[MOST_CPUS / CPU_SETSIZE];

    *machine = (BtThisMachine){0};
    gethostname(machine->host, sizeof machine->host - 1);
    read_cpu_model(machine->cpu_model, sizeof machine->cpu_model);
    if (sched_getaffinity(0, sizeof allowed, allowed) == 0)
        machine->cores = CPU_COUNT_S(sizeof allowed, allowed);
    lower(&machine->memory, (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    apply_cgroups(machine);
}
