#include "launcher/tool.h"

#include "launcher/json.h"
#include "launcher/words.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_ANCESTORS = 16, FIELDS_FROM_PARENT_TO_START = 18, PROC_BYTES = 4096 };

/* Gives the size, and puts a NUL after the text. */
static size_t read_proc(int pid, const char *name, char text[PROC_BYTES])
{
    snprintf(text, PROC_BYTES, "/proc/%d/%s", pid, name);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, PROC_BYTES - 1);

    if (fd >= 0)
        close(fd);
    size = size < 0 ? 0 : size;
    text[size] = '\0';
    return (size_t)size;
}

void bt_build_tool_find(BtBuildTool *tool)
{
    const char *level = getenv("MAKELEVEL");
    long makes_left = level ? strtol(level, NULL, 10) : 0;
    int pid = getppid();
    char text[PROC_BYTES];

    *tool = (BtBuildTool){0};
    snprintf(tool->id, sizeof tool->id, "%d", pid);
    for (int i = 0; i < MOST_ANCESTORS && pid > 0 && read_proc(pid, "stat", text); i++) {
        /* PID (NAME) STATE PARENT ... */
        char *name = strchr(text, '('), *rest = strrchr(text, ')');
        if (!name || !rest || strlen(rest) < strlen(") S 1"))
            return;
        *rest = '\0';
        int parent = (int)strtol(rest + strlen(") S "), &rest, 10);
        for (int field = 1; rest && field < FIELDS_FROM_PARENT_TO_START; field++)
            rest = strchr(rest + 1, ' ');

        bool is_ninja = bt_word_among(name + 1, " ninja ninja-build samu ");
        bool is_make = bt_word_among(name + 1, " make gmake ");
        if (rest && (i == 0 || is_ninja || is_make))
            snprintf(tool->id, sizeof tool->id, "%d-%lld", pid, strtoll(rest, NULL, 10));
        if (is_ninja && !tool->found)
            tool->ninja = pid;
        if (is_make)
            tool->make = pid;
        tool->found |= is_ninja || is_make;
        if (is_ninja || (is_make && --makes_left <= 0))
            return;
        pid = parent;
    }
}

/* Only a hash is kept, since a word may be an option's value. */
static unsigned hash_goals(int pid)
{
    char text[PROC_BYTES];
    size_t size = read_proc(pid, "cmdline", text);
    unsigned hash = 0;

    for (const char *word = text + strlen(text); ++word < text + size; word += strlen(word)) {
        bool is_goal = *word != '-' && !isdigit((unsigned char)*word) && !strchr(word, '=');

        for (const char *at = word; is_goal && *at; at++)
            hash = hash * 31 + (unsigned char)*at;
    }
    return hash;
}

void bt_build_tool_put(FILE *out, const BtBuildTool *tool, bool failed)
{
    const char *flags = getenv("MAKEFLAGS");
    /* Its first word has the options of one letter. */
    bool keeps_going = flags && *flags != '-' && memchr(flags, 'k', strcspn(flags, " ="));

    bt_put_text(out, "run", tool->found ? tool->id : NULL);
    if (!tool->make || tool->ninja)
        return;
    fprintf(out, ", \"goals\": \"%08x\"", hash_goals(tool->make));
    /* Make sets MAKELEVEL for every recipe, so without it this is $(shell ...). */
    if (failed && !keeps_going)
        bt_put_text(out, "on_failure", getenv("MAKELEVEL") ? "stop" : "continue");
}

static int64_t ninja_job_slots(int pid, int64_t cores, bool has_jobserver)
{
    char text[PROC_BYTES];
    size_t size = read_proc(pid, "cmdline", text);
    /* Its default. Whether it takes part in a jobserver depends on its version. */
    int64_t slots = has_jobserver || size == 0 || cores == 0 ? 0 : cores + (cores > 2 ? 2 : 1);

    for (const char *word = text; word < text + size; word += strlen(word) + 1) {
        const char *option = word[0] == '-' ? word + 1 + strspn(word + 1, "vn") : "";

        if (*option == 'j' && (option[1] || option + 2 < text + size))
            slots = strtoll(option[1] ? option + 1 : option + 2, NULL, 10);
    }
    return slots;
}

int64_t bt_build_tool_job_slots(const BtBuildTool *tool, int64_t cores)
{
    const char *flags = getenv("MAKEFLAGS");

    if (tool->ninja)
        return ninja_job_slots(tool->ninja, cores, flags && strstr(flags, "--jobserver"));
    if (!flags)
        return 0;
    const char *variables = strstr(flags, " -- ");
    for (const char *at = flags; (at = strstr(at, "-j")) && (!variables || at < variables); at++) {
        if (at == flags || at[-1] == ' ')
            return isdigit((unsigned char)at[2]) ? strtoll(at + 2, NULL, 10) : 0;
    }
    return 1;
}
