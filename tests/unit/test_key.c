/* Which parts of a name vary from build to build, and which are the step's own. */
#include "model/key.h"

typedef struct {
    const char *name, *key; /* NULL: the name itself */
} Case;

static const Case tests[] = {
    {"Large/arena  # GetParam() = 0x55d005daf740", "Large/arena  # GetParam() = 0x*"},
    {"Large/0  # GetParam() = 0x1c3e2b0", "Large/0  # GetParam() = 0x*"},
    {"P/(0x4a2f10 pointing to \"a\", 3)", "P/(0x* pointing to \"a\", 3)"},
    {"P/16-byte object <40-F7 DA-05 D0-55 00-00 01-00>", "P/16-byte object <*>"},
    {"P/000001F3A2B4C5D0", "P/*"},
    {"test[<Pool object at 0x7f3a2c1d9e50>-1024]", "test[<Pool object at 0x*>-1024]"},
    {"reads[1] com.example.Pool@1b6d3586", "reads[1] com.example.Pool@*"},
    {"reads[[B@6d06d69c]", "reads[[B@*]"},
    {"job 123e4567-e89b-12d3-a456-426614174000 ends", "job * ends"},
    {"log[2026-01-08T10:11:12.345Z]", "log[*Z]"},
    {"log_20260108_101112", "log_*"},
    {"at Thu Jan  8 10:11:12 2026", "at * 2026"},
    {"at 10:11:12", "at *"},
    {"since[1767867072123]", "since[*]"},
    {"open[/tmp/tmpab_cdxyz/a.txt]", "open[/tmp/*/a.txt]"},
    {"open[/tmp/junit8812734/a.txt]", "open[/tmp/*/a.txt]"},
    {"open[/tmp/pytest-of-ci/pytest-12/a0]", "open[/tmp/pytest-of-ci/pytest-*/a0]"},
    {"open[C:\\Temp\\x7Gh2k\\a]", "open[C:\\Temp\\*\\a]"},
    {"Sizes/1024", NULL},
    {"Sizes/1073741824", NULL},
    {"Sizes/1610612736", NULL},
    {"Bits/0xdeadbeef", NULL},
    {"Bits/0xffffffffffff", NULL},
    {"Bits/0x100000000", NULL},
    {"Bits/0x0123456789abcdef", NULL},
    {"P/4-byte object <01-00 00-00>", NULL},
    {"leap[2024-02-29]", NULL},
    {"mac[00:11:22:33:44:55]", NULL},
    {"mail[Bob@facade.org]", NULL},
    {"waits 100ms", NULL},
    {"open[/tmp/input.txt]", NULL},
};

static void check_tests(void)
{
    g_autoptr(GString) key = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++) {
        const char *wanted = tests[i].key ? tests[i].key : tests[i].name;
        bool varies = bt_test_key(key, tests[i].name);
        g_assert_cmpstr(key->str, ==, wanted);
        g_assert_cmpint(varies, ==, tests[i].key != NULL);
        g_assert_false(bt_test_key(key, wanted));
    }
}

static const Case paths[] = {
    {"lib/libcore.so.2.1.0-47", "lib/libcore.so.*"},
    {"libcore.so.2#2", "libcore.so.*#2"},
    {"libcore.2.1.0.dylib", "libcore.*.dylib"},
    {"libcore.2.dylib", "libcore.*.dylib"},
    {"libcore-2.1.0+g12ab.so", "libcore-*.so"},
    {"core-2.dll", "core-*.dll"},
    {"bin/app-1.4.2", "bin/app-*"},
    {"libz.so.1.3.p/inflate.c.o", "libz.so.*/inflate.c.o"},
    {"_deps/fmt-10.1.0/CMakeFiles/fmt.dir/os.cc.o", "_deps/fmt-*/CMakeFiles/fmt.dir/os.cc.o"},
    {"/s/t-2.1.0-u7oe2bi6swq4nxa3ztm5dky7hcr2vf4g/a.h", "/s/t-*-*/a.h"},
    {"/s/t-2.1.0-u7oe2bi/include/a.h", "/s/t-*-*/include/a.h"},
    {"/nix/store/0c7c96gikmzv87i7lv3vq5s1cmfjd6zf-fmt-10.2.1-dev/a.h",
     "/nix/store/*-fmt-*-dev/a.h"},
    {"/c/fmt/9.1.0/_/_/package/2c52a23dc25833f7323b76a232e9ce3c9ed35d3a/a.h",
     "/c/fmt/*/_/_/package/*/a.h"},
    {"/h/.conan2/p/b/fmtca24f91b20362/p/a.h", "/h/.conan2/p/b/fmt*/p/a.h"},
    {"/h/.conan2/p/boost0123456789abc/p/a.h", "/h/.conan2/p/boost*/p/a.h"},
    {"/usr/include/c++/12/vector", "/usr/include/c++/*/vector"},
    {"/opt/boost_1_84_0/boost/any.hpp", "/opt/boost_*/boost/any.hpp"},
    {"CMakeFiles/t.dir/case_1.2.cpp.o", NULL},
    {"CMakeFiles/t_1_2.dir/a.c.o", NULL},
    {"tests/matrix_3_4", NULL},
    {"shard-3/libsha256.a", NULL},
    {"x86_64/defaced/a.o", NULL},
};

static void check_paths(void)
{
    g_autoptr(GString) pattern = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        bt_key_pattern(pattern, BT_STEP_COMMAND, paths[i].name);
        g_assert_cmpstr(pattern->str, ==, paths[i].key ? paths[i].key : paths[i].name);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/key/tests", check_tests);
    g_test_add_func("/key/paths", check_paths);
    return g_test_run();
}
