#include "launcher/compiler.h"

#include "launcher/json.h"
#include "launcher/run.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char caches[] = " ccache sccache buildcache ";
static const char other_wrappers[] = " distcc icecc pump env time nice buildtrend-launch ";
static const char compilers[] =
    " cc c++ CC gcc g++ clang clang++ gfortran flang f77 f95 ftn nvcc nvc nvc++ nvfortran hipcc "
    "icc icpc icx icpx ifort ifx emcc em++ zig mpicc mpicxx mpic++ mpiCC mpif77 mpif90 mpifort ";

static bool is_wrapper(const char *path)
{
    return bt_word_among(bt_file_name(path), caches) ||
           bt_word_among(bt_file_name(path), other_wrappers);
}

/* Also with a target before it or a version after it: x86_64-linux-gnu-g++-12. */
static bool has_compiler_name(const char *path)
{
    char name[NAME_MAX + 1], *rest = name;

    snprintf(name, sizeof name, "%s", bt_file_name(path));
    for (const char *piece; (piece = strsep(&rest, "-"));) {
        if (bt_word_among(piece, compilers))
            return true;
    }
    return false;
}

/* Returns whether `path` is a program, and no wrapper under the compiler's name. */
static bool try_path(BtCompilerPath *compiler, BtWords *strings, const char *path)
{
    char real[PATH_MAX];
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !(status.st_mode & 0111) ||
        !realpath(path, real))
        return false;
    if (strcmp(bt_file_name(real), "ccache") == 0)
        compiler->ccache = bt_words_add(strings, "%s", real);
    compiler->is_wrapped |= bt_word_among(bt_file_name(real), caches);
    if (is_wrapper(real))
        return false;
    compiler->called = bt_words_add(strings, "%s", path);
    compiler->path = compiler->called ? bt_words_add(strings, "%s", real) : NULL;
    return true;
}

/* A wrapper that is called by a compiler's name runs the next program of that name in PATH. */
static bool locate(BtCompilerPath *compiler, BtWords *strings, const char *word)
{
    const char *folder = getenv("PATH");
    char path[PATH_MAX];

    if (strchr(word, '/') && access(word, X_OK) != 0)
        return false;
    if (strchr(word, '/') && try_path(compiler, strings, word))
        return true;
    for (folder = folder ? folder : "/bin:/usr/bin";; folder++) {
        int length = (int)strcspn(folder, ":");

        snprintf(path, sizeof path, "%.*s%s/%s", length, folder, length ? "" : ".",
                 bt_file_name(word));
        if (try_path(compiler, strings, path))
            return true;
        if ((compiler->ccache && is_wrapper(word)) || !*(folder += length))
            return false;
    }
}

void bt_compiler_find(BtCompilerPath *compiler, BtWords *strings, char *const *command)
{
    char *const *first = command, *const * word;

    *compiler = (BtCompilerPath){0};
    for (; *first && (is_wrapper(*first) || strchr(*first, '=')); first++) {
        if (strcmp(bt_file_name(*first), "ccache") == 0)
            locate(compiler, strings, *first);
        compiler->is_wrapped |= bt_word_among(bt_file_name(*first), caches);
    }
    /* What comes before a compiler's name is a wrapper too, such as a script or `ctest --launch`.
     */
    for (word = first; *word && !bt_word_among(*word, " -c -o -E -S "); word++) {
        if (**word != '-' && has_compiler_name(*word) && locate(compiler, strings, *word)) {
            compiler->is_wrapped |= word != first;
            break;
        }
    }
    if (!compiler->path && *first && **first != '-')
        locate(compiler, strings, *first);

    const char *chosen = compiler->ccache ? getenv("CCACHE_COMPILER") : NULL;
    if (chosen && *chosen)
        locate(compiler, strings, chosen);
}

/* Of the content, since every install of one package has another time and inode. */
static const char *hash_program(BtWords *strings, const char *path)
{
    uint64_t hash = 0, block[1024];
    FILE *file = fopen(path, "re");

    if (!file)
        return NULL;
    for (size_t size; (size = fread(memset(block, 0, sizeof block), 1, sizeof block, file));) {
        for (size_t i = 0; i * sizeof *block < size; i++)
            hash = bt_hash_mix(hash, block[i]);
    }
    bool whole = !ferror(file);
    fclose(file);
    return whole ? bt_words_add(strings, "%016" PRIx64, hash) : NULL;
}

static void find_mpi_compiler(BtCompilerPath *compiler, BtWords *strings)
{
    const char *line = bt_run_first_line(strings, compiler->called, "-show", NULL);
    char *rest = line ? (char *)bt_words_add(strings, "%s", line) : NULL;
    char *words[] = {strsep(&rest, " "), NULL, NULL};
    BtCompilerPath real;

    words[1] = strsep(&rest, " "); /* the first may be a cache */
    bt_compiler_find(&real, strings, words);
    if (real.path)
        *compiler = real;
}

void bt_compiler_describe(FILE *out, BtCompilerPath compiler, BtWords *strings)
{
    if (compiler.path && bt_starts_with(bt_file_name(compiler.called), "mpi"))
        find_mpi_compiler(&compiler, strings);
    if (!compiler.path)
        return;
    /* GCC repeats the name that it is called by, but other programs may act by it. */
    const char *asked = has_compiler_name(compiler.path) ? compiler.path : compiler.called;
    bt_put_text(out, "compiler", compiler.path);
    bt_put_text(out, "compiler_version", bt_run_first_line(strings, asked, "--version", NULL));
    bt_put_text(out, "compiler_hash", hash_program(strings, compiler.path));
}
