#include "pages/drawing.h"

#include "base/error.h"

#include <dlfcn.h>

/* It loads the others. cmake/Deb.cmake and scripts/lib/tarball.py name it too. */
#define LIBRARY "libpangocairo-1.0.so.0"

BtDrawing bt_drawing;

bool bt_drawing_load(GError **error)
{
#define ROW(name) {#name, &bt_drawing.name},
    static const struct {
        const char *name;
        void *member;
    } functions[] = {BT_DRAWING_FUNCTIONS(ROW)};
    void *library = dlopen(LIBRARY, RTLD_LAZY);

    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        void *function = library ? dlsym(library, functions[i].name) : NULL;

        if (!function)
            return bt_fail(error, BT_ERROR_UNAVAILABLE, "cannot draw charts: %s; install Pango",
                           dlerror());
        memcpy(functions[i].member, (const void *)&function, sizeof function);
    }
    return true;
}

/* fontconfig keeps its pointers as offsets, which LeakSanitizer takes for leaks. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

const char *__lsan_default_suppressions(void)
{
    return "leak:libfontconfig.so";
}

const char *__lsan_default_options(void)
{
    return "print_suppressions=0";
}
#endif
