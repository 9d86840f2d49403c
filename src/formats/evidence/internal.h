/* A path is "as built" if it is absolute, and names the place where the build saw the file. */
#pragma once

#include "base/each.h"
#include "base/timestamp.h"
#include "formats/evidence/folders.h"
#include "formats/evidence/scan.h"
#include "model/sink.h"

#include <sys/stat.h>

/* How far a file's time may lie outside the command that wrote it. */
enum { BT_FILE_SLACK_MS = 20 };

typedef struct {
    BtCommandEvidence evidence;
    const char *working_dir; /* as built */
    const char *ninja_dir;   /* where .ninja_deps would be now, if Ninja's log tells */
    const char *output, *source, *language;
    const char *line; /* may be NULL */
    const char *depfile, *depfile_copy;
    int64_t depfile_copy_size, launched_us;
    int64_t start_ms, end_ms;
    int64_t read_ms; /* a file that changed after this may not be the one that it read */
    bool is_fortran, is_launched;
} BtCompile;

/* place.c: where the build was made, and where its files are now. */
typedef struct {
    char *source_dir, *binary_dir, *checkout_dir; /* as built; each may be NULL */
    char *found_dir;                              /* where `binary_dir` is now, or a copy of it */
    char *old_top, *new_top;                      /* of the folders that were moved, if any were */
    bool is_here; /* the files that it read, and not others of those names, are on this machine */
} BtPlace;

void bt_place_init(BtPlace *place, const BtGatherFolders *folders);
void bt_place_clear(BtPlace *place);
/* Sets `is_here`, and notices a move, if the compile's output is still the file that it wrote. */
void bt_place_recognise(BtPlace *place, const BtCompile *compile);
/* Looks for the checkout above the path, unless it has been found. */
void bt_place_find_checkout(BtPlace *place, const char *path);
/* These two take a path as built. The second gives its place in the folder that is imported. */
char *bt_place_current_path(const BtPlace *place, const char *path);
char *bt_place_imported_path(const BtPlace *place, const char *path);
void bt_place_key(const BtPlace *place, GString *key, const char *path);

/* Absolute and tidy, if `folder` is absolute. */
char *bt_path_from(const char *folder, const char *path);
bool bt_compile_wrote_at(const BtCompile *compile, int64_t time_ms);
/* Replaces `text` with all of a plain file, and describes it as it was afterwards. */
bool bt_read_plain_file(const char *path, GString *text, struct stat *status, GError **error);

/* files.c: each distinct file of the build, read once. They are known by indices from 1. */
typedef struct BtInputFiles BtInputFiles;

BtInputFiles *bt_input_files_new(const BtPlace *place);
void bt_input_files_free(BtInputFiles *files);
/* A file that is new is scanned by the compile's syntax. */
guint bt_input_files_find(BtInputFiles *files, const BtCompile *compile, const char *path);
/* One whose content is not to be known. */
guint bt_input_files_unknown(BtInputFiles *files, const char *path);
const BtInputFile *bt_input_files_get(const BtInputFiles *files, guint index);
const char *bt_input_files_path(const BtInputFiles *files, guint index); /* as built */
/* Notes that the compile read it, and returns whether it is known to be unchanged since. */
bool bt_input_files_read_by(BtInputFiles *files, guint index, const BtCompile *compile);
/* Forgets the content of those that changed, says so, and gives the array for BtEvidence. */
GPtrArray *bt_input_files_finish(BtInputFiles *files);

/* inputs.c: gives the distinct sets of inputs, as BtEvidence has them, and each BtCompile the index
 * of its own. Says which compiles' inputs were not found, and why. */
GPtrArray *bt_find_inputs(const BtPlace *place, BtInputFiles *files, GArray *compiles);

/* options.c: where the command line says to look for includes and modules, as built. *forced,
 * unless NULL is given, is for g_free: the first header that is included before the source, or
 * NULL. */
GPtrArray *bt_search_folders(const BtCompile *compile, char **forced);
/* The path as built of the first file of that name, in `first_folder` or in `folders`; or NULL. */
char *bt_search(const GPtrArray *folders, const BtPlace *place, const char *first_folder,
                const char *name);

/* configured.c: CMake's compiler for the compile's language. It has no name if that is not known.
 */
BtCompiler bt_configured_compiler(const BtPlace *place, const BtCompile *compile,
                                  GStringChunk *texts);

/* fortran.c: follows the source's includes and modules, since most builds write no depfile. */
bool bt_fortran_inputs(const BtPlace *place, BtInputFiles *files, const BtCompile *compile,
                       GArray *inputs);
