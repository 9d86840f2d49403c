#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/shell.h"
#include "cli/tarball.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

BT_DECLARE_EMBEDDED(bt_embedded_templates);

#define TARBALL "ci/buildtrend.tar.gz"

typedef struct {
    const char *folder;
    GString *git_add; /* the command that adds the files */
} Checkout;

static const char *next_string(const char *text)
{
    return text + strlen(text) + 1;
}

static const char *embedded_text(const char *path)
{
    const char *at = bt_embedded_templates;

    while (*at && !bt_equal(at, path))
        at = next_string(next_string(at));
    g_assert(*at);
    return next_string(at);
}

static void note_left_alone(const char *path, const char *bytes, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *found = NULL;
    size_t found_size = 0;

    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        bt_note("left %s alone: it is not a file", path);
    else if (!g_file_get_contents(path, &found, &found_size, &error))
        bt_note("left %s alone: %s", path, error->message);
    else if (found_size == size && memcmp(found, bytes, size) == 0)
        bt_note("left %s alone: it is the same", path);
    else
        bt_note("left %s alone: it differs; to replace it, delete it and run this again", path);
}

static bool create(const Checkout *checkout, const char *name, const char *bytes, size_t size,
                   GError **error)
{
    g_autofree char *path = g_build_filename(checkout->folder, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    bool is_script = size > 2 && memcmp(bytes, "#!", 2) == 0;

    bt_append_shell_word(checkout->git_add, path);
    if (!bt_file_make_folder(parent, error))
        return false;

    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, is_script ? 0777 : 0666);
    if (fd < 0 && errno == EEXIST) {
        note_left_alone(path, bytes, size);
        return true;
    }
    if (fd < 0)
        return bt_fail_errno(error, "cannot write %s", path);

    bool ok = bt_file_write_all(fd, bytes, size, path, error);
    if (close(fd) != 0 && ok)
        ok = bt_fail_errno(error, "cannot write %s", path);
    if (ok)
        bt_note("wrote %s", path);
    else
        unlink(path); /* the next run would leave half a file alone */
    return ok;
}

static bool create_text(const Checkout *checkout, const char *name, const char *text,
                        GError **error)
{
    return create(checkout, name, text, strlen(text), error);
}

static bool create_template(const Checkout *checkout, const char *forge, GError **error)
{
    static const char *const only_to_read[] = {"init.txt", "example.yml", "workflow.yml", NULL};
    g_autofree char *source = g_strdup_printf("templates/%s/", forge);
    const char *destination = bt_equal(forge, "gitlab") ? "ci" : ".github/actions/buildtrend";

    for (const char *at = bt_embedded_templates; *at; at = next_string(next_string(at))) {
        const char *rest = bt_text_after(at, source);
        if (!rest || g_strv_contains(only_to_read, rest))
            continue;
        g_autofree char *name = g_build_filename(destination, rest, NULL);
        if (!create_text(checkout, name, next_string(at), error))
            return false;
    }
    return true;
}

static void advise_on_program(GString *out, const Checkout *checkout, const char *forge)
{
    g_autofree char *path = g_build_filename(checkout->folder, TARBALL, NULL);
    g_autofree char *unpacked = bt_tarball_own_folder();
    g_autoptr(GString) command = g_string_new("buildtrend init");

    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return;
    bt_append_shell_word(command, forge);
    bt_append_shell_word(command, "--tarball");
    bt_append_shell_word(command, bt_or(unpacked, "TARBALL"));
    if (*checkout->folder)
        bt_append_shell_word(command, checkout->folder);
    g_string_append_printf(out,
                           "\nJobs need the program. If it is not on their PATH, and you host no "
                           "tarball for\nBUILDTREND_URL, keep it in the repository:\n\n  %s\n",
                           command->str);
}

static bool print_advice(const Checkout *checkout, const char *forge, GError **error)
{
    g_autofree char *path = g_strdup_printf("templates/%s/init.txt", forge);
    g_autoptr(GString) out = g_string_new(embedded_text(path));

    /* A .gitignore often has *.cmake or *.tar.gz. */
    g_string_append_printf(out, "\nAdd the files, even if .gitignore matches them:\n\n  %s\n",
                           checkout->git_add->str);
    advise_on_program(out, checkout, forge);
    return bt_output_text(out, error);
}

static bool run(BtInvocation *invocation, GError **error)
{
    const char *forge = invocation->operands[0], *folder = invocation->operands[1];
    const char *tarball_path = bt_params_get(invocation->params, "tarball");
    g_autoptr(GString) git_add = g_string_new("git add -f");
    g_autoptr(GBytes) tarball = NULL;
    Checkout checkout = {bt_or(folder, ""), git_add};

    if (folder && invocation->operands[2])
        return bt_fail(error, BT_ERROR_USAGE, "name one folder");
    if (folder && !g_file_test(folder, G_FILE_TEST_IS_DIR))
        return bt_fail(error, BT_ERROR_NOT_FOUND, "'%s' is not a folder; name a checkout", folder);
    if (tarball_path && !(tarball = bt_tarball_read(tarball_path, error)))
        return false;

    return create_template(&checkout, forge, error) &&
           create_text(&checkout, "ci/buildtrend.sh", bt_embedded_shell, error) &&
           create_text(&checkout, "ci/BuildTrend.cmake", embedded_text("cmake/BuildTrend.cmake"),
                       error) &&
           (!tarball || create(&checkout, TARBALL, g_bytes_get_data(tarball, NULL),
                               g_bytes_get_size(tarball), error)) &&
           print_advice(&checkout, forge, error);
}

static const BtParamSpec flags[] = {
    {"tarball", "FILE",
     "buildtrend's tarball, or the folder that it was unpacked into, to keep as " TARBALL
     " for jobs that lack the program"},
    {NULL},
};

const BtSubcommand bt_cmd_init = {
    .name = "init",
    .summary = "Write the files that a pipeline needs into a checkout",
    .operands = "gitlab|github [FOLDER]",
    .description =
        "Writes the forge's template, the shell functions and the CMake module into "
        "FOLDER (default: the current one), and prints the lines to add to the "
        "pipeline. It overwrites nothing, and says which existing files differ from its own.",
    .examples = "buildtrend init gitlab\n"
                "buildtrend init github --tarball ~/opt/buildtrend",
    .flags = flags,
    .run = run,
};
