#include "launcher/invocation.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* The options whose value is the next word, which must not be taken for an input. */
static const char with_value[] =
    " -A -B -D -F -I -J -L -MF -MJ -MQ -MT -T -U -e -l -u -z -arch -aux-info -dumpbase "
    "-dumpbase-ext -dumpdir -framework -idirafter -imacros -include -include-pch -install_name "
    "-iprefix -iquote -isysroot -isystem -iwithprefix -mllvm -module -rpath -soname -target "
    "--param --serialize-diagnostics --sysroot -ccbin -code -gencode --compiler-bindir "
    "--compiler-options --dependency-output --dependency-target-name --generate-code "
    "--include-path --linker-options --pre-include ";

static const char questions[] = " --version -version -V -qversion --help -### -dumpversion "
                                "-dumpfullversion -dumpmachine -dumpspecs -Wl,--version -Wl,-v ";

/* Where CMake and Meson test the compiler. */
static const char *const probe_folders[] = {"CMakeFiles/CMakeScratch/", "CMakeFiles/CMakeTmp",
                                            "/CompilerId", "meson-private"};

static const struct {
    const char *name, *extensions, *x_values;
} languages[] = {
    {"C", " .c .i .h ", " c c-header cpp-output "},
    {"C++", " .cc .cpp .cxx .c++ .cp .C .CPP .ii .cppm .ixx .hh .hpp .hxx .H ",
     " c++ c++-header c++-module c++-cpp-output "},
    {"Fortran",
     " .f .for .ftn .fpp .f77 .f90 .f95 .f03 .f08 .f18 .cuf .F .FOR .FTN .FPP .F77 .F90 "
     ".F95 .F03 .F08 .F18 .CUF ",
     " f77 f77-cpp-input f95 f95-cpp-input "},
    {"CUDA", " .cu ", " cu cuda "},
    {"HIP", " .hip ", " hip "},
    {"Objective-C", " .m ", " objective-c "},
    {"Objective-C++", " .mm .M ", " objective-c++ "},
    {"ASM", " .s .S .sx .asm ", " assembler assembler-with-cpp "},
};

/* The options that stop short of linking. Of several, the earliest row wins. */
typedef struct {
    const char *options;
    const char *extension; /* of the output that is made when none is named */
} Stage;

static const Stage stages[] = {
    {" -E -M -MM -fsyntax-only --preprocess ", NULL},
    {" -S ", ".s"},
    {" -ptx --ptx ", ".ptx"},
    {" -cubin --cubin ", ".cubin"},
    {" -fatbin --fatbin ", ".fatbin"},
    {" --precompile ", ".pcm"},
    {" -c --compile -dc --device-c -dw --device-w ", ".o"},
};

/* A parsed command line. */
typedef struct {
    const Stage *stage;
    const char *output, *joined_output, *output_folder, *x_value, *language, *depfile;
    BtWords sources, objects;
    bool in_options, is_cxx_driver, is_archiver, is_shared, asks, is_verbose, writes_depfile;
} Line;

static const char *extension_of(const char *path)
{
    const char *dot = strrchr(bt_file_name(path), '.');

    return dot ? dot : path + strlen(path);
}

static const char *language_of(const Line *line, const char *path)
{
    bool is_stated = line->x_value && strcmp(line->x_value, "none") != 0;

    for (size_t i = 0; i < COUNT(languages); i++) {
        if (is_stated ? bt_word_among(line->x_value, languages[i].x_values)
                      : bt_word_among(extension_of(path), languages[i].extensions))
            return i == 0 && line->is_cxx_driver && !is_stated ? "C++" : languages[i].name;
    }
    return NULL;
}

/* Intel's compilers name a processor with -x too: -xcore-avx2. */
static bool names_language(const char *x_value)
{
    for (size_t i = 0; i < COUNT(languages); i++) {
        if (bt_word_among(x_value, languages[i].x_values))
            return true;
    }
    return strcmp(x_value, "none") == 0;
}

static void read_operand(Line *line, const char *word)
{
    const char *name = bt_file_name(word), *language = language_of(line, word);

    if (line->is_archiver && !line->output && bt_ends_with(word, ".a")) {
        line->output = word;
    } else if (bt_word_among(extension_of(word), " .o .obj .lo .a .so ")) {
        bt_words_add(&line->objects, "%s", word);
    } else if (language) {
        bt_words_add(&line->sources, "%s", word);
        line->language = line->language ? line->language : language;
    } else if (!line->in_options) { /* the tool, or a wrapper in front of it */
        line->is_cxx_driver |= strstr(name, "++") != NULL;
        line->is_archiver |=
            strcmp(name, "ar") == 0 || bt_ends_with(name, "-ar") || strstr(name, "-ar-") != NULL;
    }
}

/* Returns whether the option took `next` as its value. */
static bool read_option(Line *line, const char *word, const char *next)
{
    const char **field = bt_word_among(word, " -o --output --output-file ")  ? &line->output
                         : bt_word_among(word, " -odir --output-directory ") ? &line->output_folder
                         : bt_word_among(word, " -x --x ")                   ? &line->x_value
                         : bt_word_among(word, " -MF --dependency-output ")  ? &line->depfile
                                                                             : NULL;

    line->in_options = true;
    if (field)
        *field = next;
    if (field || bt_word_among(word, with_value) ||
        (bt_starts_with(word, "-X") && !strchr(word, '=')))
        return true;

    if (bt_starts_with(word, "--output=") || bt_starts_with(word, "--output-file=") ||
        bt_starts_with(word, "-o="))
        line->output = strchr(word, '=') + 1;
    else if (bt_starts_with(word, "-o") && !bt_starts_with(word, "-openmp") && !strchr(word, '='))
        line->joined_output = word + 2;
    else if (bt_starts_with(word, "-x="))
        line->x_value = word + strlen("-x=");
    else if (bt_starts_with(word, "-x") && names_language(word + strlen("-x")))
        line->x_value = word + strlen("-x");
    else if (bt_starts_with(word, "-MF"))
        line->depfile = word + strlen("-MF");
    else if (bt_starts_with(word, "-Wp,-MD,") || bt_starts_with(word, "-Wp,-MMD,"))
        line->depfile = strchr(word + strlen("-Wp,"), ',') + 1;
    line->writes_depfile |= bt_word_among(word, " -MD -MMD ");
    line->is_shared |= bt_word_among(word, " -shared --shared -dynamiclib ");
    line->is_verbose |= strcmp(word, "-v") == 0;
    line->asks |= bt_word_among(word, questions) || strcmp(word, "-") == 0 ||
                  bt_starts_with(word, "-print-") || bt_starts_with(word, "--print-");
    for (const Stage *stage = stages; stage < stages + COUNT(stages); stage++) {
        if (bt_word_among(word, stage->options) && (!line->stage || stage < line->stage))
            line->stage = stage;
    }
    return false;
}

static void read_line(Line *line, char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (words[i][0] != '-')
            read_operand(line, words[i]);
        else if (read_option(line, words[i], i + 1 < count ? words[i + 1] : NULL))
            i++;
    }
    if (!line->output)
        line->output = line->joined_output;
    if (line->output && strcmp(line->output, "-") == 0)
        line->output = NULL;
}

static bool is_probe_path(const char *path)
{
    if (!path)
        return false;
    for (size_t i = 0; i < COUNT(probe_folders); i++) {
        if (strstr(path, probe_folders[i]))
            return true;
    }
    const char *name = bt_file_name(path);
    return strcmp(path, "/dev/null") == 0 || strcmp(name, "conftest") == 0 ||
           bt_starts_with(name, "conftest.");
}

static bool is_probe(const Line *line, const char *source, const char *working_dir)
{
    bool has_work = line->output || source || line->objects.count > 0;

    return (!has_work && (line->asks || line->is_verbose || line->stage == stages)) ||
           is_probe_path(source) || is_probe_path(line->output) || is_probe_path(working_dir);
}

/* CMake keeps a target's objects in CMakeFiles/NAME.dir, and Meson in NAME.p. */
static const char *target_in_path(BtWords *strings, const char *path)
{
    const char *start = strstr(path, "CMakeFiles/"), *end;

    if (start && (end = strstr(start, ".dir/"))) {
        start += strlen("CMakeFiles/");
    } else if ((end = strstr(path, ".p/"))) {
        for (start = end; start > path && start[-1] != '/';)
            start--;
    }
    return end ? bt_words_add(strings, "%.*s", (int)(end - start), start) : NULL;
}

static bool is_named_after(const char *file, const char *target)
{
    const char *rest = bt_after(file, target);

    if (!rest && bt_starts_with(file, "lib"))
        rest = bt_after(file + strlen("lib"), target);
    return rest && (*rest == '\0' || *rest == '.');
}

/* The objects tell it, unless they come from several targets and none has the output's name. */
static const char *linked_target(BtWords *strings, const BtWords *objects, const char *output)
{
    const char *file = bt_file_name(output), *first = NULL;
    bool agree = true;

    for (size_t i = 0; i < objects->count; i++) {
        const char *target = target_in_path(strings, objects->items[i]);

        if (target && is_named_after(file, target))
            return target;
        first = first ? first : target;
        agree = agree && (!target || strcmp(target, first) == 0);
    }
    return first && agree ? first : file;
}

static void describe_compile(BtInvocation *invocation, const Line *line)
{
    const char *folder = line->output_folder;

    if (line->output)
        bt_words_add(&invocation->outputs, "%s", line->output);
    for (size_t i = 0; !line->output && i < line->sources.count; i++) {
        const char *source = line->sources.items[i], *name = bt_file_name(source);

        if (!line->stage)
            bt_words_add(&invocation->outputs, "%s.gch", source);
        else if (line->stage->extension)
            bt_words_add(&invocation->outputs, "%s%s%.*s%s", folder ? folder : "",
                         folder ? "/" : "", (int)(extension_of(name) - name), name,
                         line->stage->extension);
    }
    if (invocation->outputs.count > 0) {
        invocation->kind = "compile";
        invocation->target = target_in_path(&invocation->strings, invocation->outputs.items[0]);
    }
}

static void describe_link(BtInvocation *invocation, const Line *line)
{
    const char *output = line->output ? line->output : "a.out";

    invocation->kind = "link";
    bt_words_add(&invocation->outputs, "%s", output);
    invocation->target = linked_target(&invocation->strings, &line->objects, output);
    if (line->is_archiver)
        invocation->target_type = "STATIC_LIBRARY";
    else if (line->is_shared)
        invocation->target_type = "SHARED_LIBRARY";
    else if (!bt_ends_with(output, ".o")) /* a partial link, or CUDA's device link */
        invocation->target_type = "EXECUTABLE";
}

/* With several sources, each one's list takes the place of the one before. */
static const char *find_depfile(BtInvocation *invocation, const Line *line)
{
    if (line->sources.count != 1 || invocation->outputs.count == 0)
        return NULL;
    if (line->depfile || !line->writes_depfile)
        return line->depfile;

    const char *output = invocation->outputs.items[0];
    return bt_words_add(&invocation->strings, "%.*s.d", (int)(extension_of(output) - output),
                        output);
}

void bt_invocation_read(BtInvocation *invocation, char *const *command, const char *working_dir)
{
    Line line = {0};

    *invocation = (BtInvocation){.kind = "other"};
    bt_words_expand(&invocation->strings, command);
    read_line(&line, invocation->strings.items, invocation->strings.count);

    const char *source = line.sources.count > 0
                             ? bt_words_add(&invocation->strings, "%s", line.sources.items[0])
                             : NULL;
    bool is_header = source && bt_word_among(extension_of(source), " .h .hh .hpp .hxx .H ");
    /* A lone library with no output is being edited, as by ranlib or strip. */
    bool links = source || line.output || line.objects.count > 1 ||
                 (line.objects.count == 1 && bt_ends_with(line.objects.items[0], ".o"));

    invocation->source = source;
    invocation->language = line.language;
    invocation->is_probe = is_probe(&line, source, working_dir);
    if (!line.is_archiver && (line.stage || (is_header && line.objects.count == 0)))
        describe_compile(invocation, &line);
    else if (links)
        describe_link(invocation, &line);
    invocation->depfile = find_depfile(invocation, &line);
    bt_words_clear(&line.sources);
    bt_words_clear(&line.objects);
}

void bt_invocation_clear(BtInvocation *invocation)
{
    bt_words_clear(&invocation->outputs);
    bt_words_clear(&invocation->strings);
}
