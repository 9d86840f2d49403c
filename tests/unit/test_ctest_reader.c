/* What the reader of CTest's XML gives a sink, and that it refuses every cut-off document. */
#include "base/limits.h"
#include "base/text.h"
#include "formats/ctest/ctest.h"

#include <inttypes.h>
#include <string.h>

/* Writes down what it is given, a line a call. */
typedef struct {
    BtSink sink;
    GString *text;
    int parts;
} Transcript;

static GString *line(BtSink *sink, const char *what)
{
    return g_string_append(g_string_append_c(((Transcript *)sink)->text, '\n'), what);
}

static void field(GString *out, const char *name, const char *value)
{
    if (value)
        g_string_append_printf(out, " %s=%s", name, value);
}

static void number(GString *out, const char *name, int64_t value)
{
    if (bt_known(value))
        g_string_append_printf(out, " %s=%" PRId64, name, value);
}

static void bytes(GString *out, const char *name, const void *data, size_t size)
{
    g_autofree char *text = g_strndup(data, size);

    field(out, name, text);
}

static void on_folders(BtSink *sink, const char *source_dir, const char *binary_dir)
{
    field(line(sink, "folders"), source_dir, binary_dir);
}

static void on_file(BtSink *sink, const BtFile *file)
{
    bytes(line(sink, file->kind), file->name, file->bytes, file->size);
}

static void on_target(BtSink *sink, const BtTarget *target)
{
    field(line(sink, "target"), target->name, bt_or(target->subproject, "-"));
}

static void on_command(BtSink *sink, const BtCommand *command)
{
    GString *out = line(sink, command->kind);

    field(out, "target", command->target);
    field(out, "subproject", command->subproject);
    number(out, "ms", command->duration_ms);
    for (size_t i = 0; i < command->output_count; i++)
        number(out, command->outputs[i].name, command->outputs[i].size);
    for (size_t i = 0; i < command->file_count; i++)
        on_file(sink, &command->files[i]);
}

static void on_test(BtSink *sink, const BtTest *test)
{
    GString *out = line(sink, "test");

    field(out, "name", test->name);
    field(out, "subproject", test->subproject);
    for (size_t i = 0; i < test->measurement_count; i++)
        field(out, test->measurements[i].name, test->measurements[i].text);
    bytes(out, "output", test->output, test->output_size);
    for (size_t i = 0; i < test->file_count; i++)
        on_file(sink, &test->files[i]);
}

static void on_diagnostic(BtSink *sink, const BtDiagnostic *diagnostic)
{
    GString *out = line(sink, diagnostic->is_error ? "error" : "warning");

    field(out, "text", diagnostic->text);
    field(out, "context", diagnostic->context);
    field(out, "line", diagnostic->line);
    field(out, "subproject", diagnostic->subproject);
}

static bool on_part(BtSink *sink, const BtPart *part, BtReceipt *receipt G_GNUC_UNUSED,
                    GError **error G_GNUC_UNUSED)
{
    GString *out = line(sink, part->kind);

    ((Transcript *)sink)->parts++;
    field(out, "group", part->group);
    number(out, "nominal", part->nominal_start_ms);
    number(out, "id", part->build_id);
    field(out, "sha", part->revision.sha);
    field(out, "subject", part->revision.subject);
    number(out, "committed", part->revision.time_ms);
    field(out, "merge", part->merge == BT_MERGE_APPEND ? "append" : NULL);
    field(out, "failed", part->failed ? "yes" : NULL);
    field(out, "details", part->details);
    return true;
}

/* The transcript, or "refused: " and the message. */
static char *read_document(const char *document, size_t size)
{
    Transcript transcript = {.sink = {.folders = on_folders,
                                      .target = on_target,
                                      .command = on_command,
                                      .test = on_test,
                                      .diagnostic = on_diagnostic,
                                      .file = on_file,
                                      .part = on_part},
                             .text = g_string_new(NULL)};
    g_autoptr(GError) error = NULL;
    g_autoptr(BtInput) input = bt_input_from_memory("in", document, size, &error);
    bool read = input && bt_format_ctest.read(input, &transcript.sink, &error);

    g_assert_cmpint(transcript.parts, ==, read);
    if (!read)
        g_string_printf(transcript.text, "refused: %s", error->message);
    return g_strchug(g_string_free(transcript.text, false));
}

#define TESTS(tests) "<Site><Testing>" tests "</Testing></Site>"
#define TEST(name, rest) "<Test Status='passed'><Name>" name "</Name>" rest "</Test>"
#define OUTPUT(attributes, text)                                                                   \
    TESTS(TEST("t", "<Results><Measurement><Value " attributes ">" text                            \
                    "</Value></Measurement></Results>"))
#define PACKED "encoding='base64' compression='gzip'"
#define DECLARED(encoding) "<?xml version='1.0' encoding='" encoding "'?>"
#define LABEL(label) "<Labels><Label>" label "</Label></Labels>"
#define SUBPROJECT(name) "<Subproject name='" name "'><Label>" name "</Label></Subproject>"
#define BUILD(content) "<Site><Build>" content "</Build></Site>"
#define FAILED_BUILD(start)                                                                        \
    BUILD("<StartBuildTime>100</StartBuildTime>"                                                   \
          "<Commands><CmakeBuild result='1' timeStart='" start "'/></Commands>")

/* clang-format off */
static const struct reader_case {
    const char *path, *document, *expected;
} cases[] = {
    {"/ctest/text/controls", OUTPUT("", "a\x1B&#27;&#x8;&#65;&#xD800;\xEF\xBF\xBF"),
     "test name=t output=a␛␛␈A��\ntest"},
    {"/ctest/text/cdata", OUTPUT("", "<![CDATA[&#27;\x1B]]>&#27;"),
     "test name=t output=&#27;␛␛\ntest"},
    {"/ctest/text/references", BUILD("<Targets><Target name='&amp;&#38;&lt;'/></Targets>"),
     "target &&<=-\nbuild"},
    {"/ctest/text/line-ends", OUTPUT("", "a\r\nb<![CDATA[c\r\nd]]>"),
     "test name=t output=a\nbc\nd\ntest"},
    {"/ctest/text/stray-bytes", OUTPUT("", "caf\xE9 é \x80"), "test name=t output=caf� é �\ntest"},
    {"/ctest/text/stray-in-declared", DECLARED("windows-1252") OUTPUT("", "\x80\x81\x1B\xE9"),
     "test name=t output=€�␛é\ntest"},
    {"/ctest/text/declared", DECLARED("koi8-r") OUTPUT("", "\xC4\xC1"),
     "test name=t output=да\ntest"},
    {"/ctest/text/unknown-encoding", DECLARED("martian") OUTPUT("", ""),
     "refused: in:1:1: the encoding 'MARTIAN' is unknown; save the file as UTF-8"},
    {"/ctest/text/blank-lines", "\n\n" DECLARED("UTF-16") "\n<Done></Site>",
     "refused: in:4:14: malformed XML: Opening and ending tag mismatch: Done line 2 and Site"},
    {"/ctest/output/zlib", OUTPUT(PACKED, "eJzLyAQAATsA0g=="), "test name=t output=hi\ntest"},
    {"/ctest/output/damaged", OUTPUT(PACKED, "eJzLyAQA"), "test name=t output=eJzLyAQA\ntest"},
    {"/ctest/output/four-pads", OUTPUT("encoding='base64'", "YW\nJj===="),
     "test name=t output=abc\ntest"},
    {"/ctest/test/files",
     TESTS(TEST("t", "<NamedMeasurement type='file' name='Attached File' filename='a.txt' "
                     "encoding='base64'><Value>YWJj</Value></NamedMeasurement>"
                     "<NamedMeasurement type='image/gif' name='good' encoding='base64'>"
                     "<Value>R0lGODlh</Value></NamedMeasurement>"
                     "<NamedMeasurement type='image/png' name='bad' encoding='base64'>"
                     "<Value>R0lGODlh</Value></NamedMeasurement>")),
     "test name=t a.txt=\nattachment a.txt=abc\nimage good=GIF89a\ntest"},
    {"/ctest/subprojects/by-label",
     "<Site>" SUBPROJECT("a") SUBPROJECT("b") "<Build><Failure type='Warning'>" LABEL("b")
     "</Failure><Targets><Target name='x'><Labels><Label>b</Label><Label>a</Label></Labels>"
     "<Commands><Link/></Commands></Target><Target name='y'/></Targets>"
     "<Commands><Custom/></Commands></Build></Site>",
     "warning subproject=b\nlink target=x subproject=a\ntarget x=a\ntarget y=-\ncustom\nbuild"},
    {"/ctest/subprojects/tests",
     "<Site>" SUBPROJECT("a") SUBPROJECT("b") "<Testing>" TEST("t", LABEL("a")) TEST("u", "")
     "</Testing></Site>",
     "test name=t subproject=a\ntest name=u subproject=a\ntest"},
    {"/ctest/subprojects/one-by-one",
     "<Site><Subproject name='a'/>" LABEL("l") "<Build><Commands><Custom/></Commands></Build></Site>",
     "custom subproject=a\nbuild details={\"labels\":[\"l\"]}"},
    {"/ctest/build/command",
     BUILD("<SourceDirectory>/s</SourceDirectory><BinaryDirectory>/b</BinaryDirectory><Commands>"
           "<Custom duration='7' stdout='' stderr='oops'><Outputs><Output name='a' size='0'/>"
           "<Output name='b' size='9'/></Outputs></Custom></Commands>"),
     "folders /s=/b\ncustom ms=7 b=9\nstderr stderr=oops\nbuild"},
    {"/ctest/build/failed", FAILED_BUILD("100000"), "cmake_build\nbuild failed=yes"},
    {"/ctest/build/failed-earlier", FAILED_BUILD("99999"), "cmake_build\nbuild"},
    {"/ctest/build/diagnostics",
     BUILD("<Warning><Text>w</Text><PreContext>a\n</PreContext><PostContext>z</PostContext></Warning>"
           "<Failure type='Error'><Command><Argument>cc</Argument><Argument>a b</Argument></Command>"
           "<Result><StdOut>o</StdOut><StdErr>e</StdErr></Result></Failure>"),
     "warning text=w context=a\nw\nz\nerror text=e context=o line=cc 'a b'\nbuild"},
    {"/ctest/configure",
     "<Site BuildStamp='19700101-0001-My-group' Append='true'><Configure>"
     "<Log>CMake Warning WARNING:\nfine\nWARNING: x</Log><ConfigureStatus>1</ConfigureStatus>"
     "</Configure></Site>",
     "configure group=My-group nominal=60000 merge=append failed=yes details={\"warnings\":2}"},
    {"/ctest/update",
     "<Update><Revision>007</Revision><Directory><Updated><Log>Tune\n\nWhy</Log>"
     "<CommitDate>1970-01-01 01:00:05 +0100</CommitDate><Revision>007</Revision></Updated>"
     "</Directory></Update>",
     "update sha=007 subject=Tune committed=5000 details={\"revision\":\"007\",\"files\":[{"
     "\"status\":\"updated\",\"log\":\"Tune\\n\\nWhy\","
     "\"commit_date\":\"1970-01-01 01:00:05 +0100\",\"revision\":\"007\"}]}"},
    {"/ctest/upload",
     "<Site><Upload><File filename='C:\\x\\a.url'><Content encoding='base64'>aHR0cDovL2EK====</Content>"
     "</File><File filename='/x/empty'/></Upload></Site>",
     "url a.url=http://a\nupload empty=\nupload"},
    {"/ctest/notes", "<Site><Notes><Note Name='/n'><Text>hi</Text></Note></Notes></Site>",
     "note /n=hi\nnotes details={\"notes\":[{\"name\":\"/n\"}]}"},
    {"/ctest/done", "<Done><buildId>7</buildId></Done>", "done id=7 merge=append"},
    {"/ctest/done/no-id", "<Done><buildId/></Done>", "done merge=append"},
};
/* clang-format on */

static void check_case(const void *data)
{
    const struct reader_case *c = data;
    g_autofree char *result = read_document(c->document, strlen(c->document));

    g_assert_cmpstr(result, ==, c->expected);
}

static void check_every_cut(const void *capture)
{
    g_autofree char *path = g_build_filename(TEST_DATA, "captures", capture, NULL);
    g_autofree char *document = NULL;

    g_assert_true(g_file_get_contents(path, &document, NULL, NULL));
    size_t whole = strlen(g_strchomp(document));
    for (size_t size = 0; size <= whole; size++) {
        g_autofree char *result = read_document(document, size);
        g_assert_cmpint(g_str_has_prefix(result, "refused: in:"), ==, size < whole);
    }
}

/* Whatever needs repair is moved across the end of a read and of a block. */
static void check_boundaries(void)
{
    static const char *const declarations[] = {"", DECLARED("EUC-JP")};
    static const char *const letters[] = {"あ", "\xA4\xA2"};

    for (size_t i = 0; i < G_N_ELEMENTS(declarations); i++) {
        for (size_t padding = 65536 - 300; padding < 65536; padding++) {
            g_autofree char *blanks = g_strnfill(padding, ' ');
            g_autofree char *document =
                g_strdup_printf("%s" TESTS("%s" TEST("%s&#x1b;<![CDATA[&#1;]]>&#1;", "")),
                                declarations[i], blanks, letters[i]);
            g_autofree char *result = read_document(document, strlen(document));
            g_assert_cmpstr(result, ==, "test name=あ␛&#1;␁\ntest");
        }
    }
}

static void check_length_limit(void)
{
    /* 200 zeros, compressed. */
    static const char packed[] = OUTPUT(PACKED, "eJxjYBgeAAAAyAAB");
    const BtLimits usual = bt_limits;
    g_autofree char *filler = g_strnfill(300000, 'x');
    g_autofree char *text = g_strdup_printf(OUTPUT("", "%.101s"), filler);
    g_autofree char *tag = g_strdup_printf("<Site a='%s'><Build/></Site>", filler);
    const char *const documents[] = {text, tag, packed};

    for (size_t i = 0; i < G_N_ELEMENTS(documents); i++) {
        g_autofree char *within = read_document(documents[i], strlen(documents[i]));
        bt_limits.field_bytes = 100;
        g_autofree char *beyond = read_document(documents[i], strlen(documents[i]));
        bt_limits = usual;
        g_assert_false(g_str_has_prefix(within, "refused"));
        g_assert_nonnull(strstr(beyond, "the limit of 100 bytes"));
    }
}

int main(int argc, char **argv)
{
    static const char *const captures[] = {
        "git-update/01-Update.xml",
        "git-update/02-Done.xml",
        "configure-failure/01-Configure.xml",
        "subprojects-one-by-one/02-Build.xml",
        "append/04-Test.xml",
        "upload/07-Notes.xml",
        "upload/08-Upload.xml",
    };

    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, &cases[i], check_case);
    for (size_t i = 0; i < G_N_ELEMENTS(captures); i++) {
        g_autofree char *path = g_strconcat("/ctest/cut/", captures[i], NULL);
        g_test_add_data_func(path, captures[i], check_every_cut);
    }
    g_test_add_func("/ctest/boundaries", check_boundaries);
    g_test_add_func("/ctest/length-limit", check_length_limit);
    return g_test_run();
}
