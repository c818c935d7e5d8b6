#include <jcl/Error.h>
#include <jcl/source/Options.h>
#include <jcl/source/Preprocessor.h>
#include <jcl/source/Tokens.h>
#include <tests/support/Expect.h>
#include <tests/support/TempFolder.h>

namespace jcl::source {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Preprocessing : public testing::Test {
protected:
    [[nodiscard]] SourceFiles collect(const std::string& text, const std::string& options = "") const {
        return collectFiles(text, folder.path() / "main.cl", options);
    }

    Preprocessed read(const SourceFiles& sources) {
        return preprocess(sources, [this](const protocol::MacroNames& names) {
            protocol::Macros answers;
            for (const std::string& name : names) {
                asked.insert(name);
                answers[name] = device.contains(name) ? device.at(name) : std::nullopt;
            }
            return answers;
        });
    }

    /// Its tokens with a blank between each two, or its log.
    std::string words(const SourceFiles& sources) {
        const Preprocessed result = read(sources);
        std::string joined;
        for (const Token& token : tokenize(result.text))
            joined.append(joined.empty() ? "" : " ").append(token.text);
        return result.failed ? result.log : joined;
    }
    std::string words(const std::string& text, const std::string& options = "") {
        return words(collect(text, options));
    }

    [[nodiscard]] std::string in(const std::string& name) const { return folder.path() / name; }

    const test::TempFolder folder;
    protocol::Macros device{{"cl_khr_fp64", "1"},
                            {"CHAR_BIT", "8"},
                            {"FLT_MAX", "0x1.fffffep127f"},
                            {"sin", "_cl_sin"},
                            {"WIDTH", "(16 * 2)"},
                            {"__VERSION_OF_IT__", "300"},
                            {"__has_builtin", "__has_builtin"},
                            {"jcl_test__has_builtin_of_yes", "1"}};
    protocol::MacroNames asked;
};

TEST(BuildOptions, AreSplitAsTheDriversSplitThem) {
    const Options options(
        R"( -D A="1  2"	-w -DB="3" -UC -DD='c' -I o'brien -I'a b' -I "c d" -DE=\"s\" -s my.cl -fno-bin-llvmir -I )");
    EXPECT_EQ(options.definitions, "#define A 1  2\n\n#define B 3\n\n#undef C\n#define D 'c'\n\n#define E s\n\n");
    EXPECT_THAT(options.folders, ElementsAre("o'brien", "a b", "c d"));
    EXPECT_THAT(options.forCompiler, ElementsAre("-w", "-I"));
    EXPECT_EQ(Options(R"(-DE="\"s t\"")", true).definitions, "#define E \"s t\"\n\n");
}

TEST_F(Preprocessing, ExpandsMacrosAsC) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"#define A B + 1\n#define B A * 2\nA", "A * 2 + 1"},
        {"#define NEG -1\n#define f 3\n#define e 4\n-NEG 1.f 1e+e f", "- - 1 1.f 1e+e 3"},
        {"#define S(x) #x\n#define T(x) S(x)\n#define N 4\nS(N) T(N) S(a  +b)", R"("N" "4" "a +b")"},
        {"#define P(f, ...) g(f, ## __VA_ARGS__)\nP(1) P(1, 2)", "g ( 1 ) g ( 1 , 2 )"},
        {"#define P(...) g(0, ## __VA_ARGS__)\nP()", "g ( 0 , )"},
        {"#define P(a, ...) a __VA_OPT__(+) __VA_ARGS__\nP(1, 2) P(3)", "1 + 2 3"},
        {"#define R 1\nR\"(a)\"", "1 \"(a)\""},
        {"\n\n__builtin_LINE()", "3"},
        {"#line 100\n__LINE__ __COUNTER__ __COUNTER__", "100 0 1"},
        {"-\\\n-a", "-- a"},
        {"#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA\n#pragma pop_macro(\"A\")\nA", "A 1"},
        {"#define größe 4\ngröße höhe", "4 höhe"},
        {"#define X\nunix linux __GNUC__ __DATE__ __FILE__", "unix linux __GNUC__ __DATE__ __FILE__"},
        {"#define N M\n#define M 4\n#pragma unroll N\n_Pragma(\"unroll (N + 1)\") x",
         "# pragma unroll 4 # pragma unroll ( 4 + 1 ) x"},
        {"#define OFF 0\n#pragma OPENCL FP_CONTRACT OFF", "# pragma OPENCL FP_CONTRACT OFF"}};
    for (const auto& [text, result] : cases)
        EXPECT_EQ(words(text), result) << text;
    EXPECT_EQ(words("A B C(2)", "-DA -D B=x+1 -D\"C(v)=v * v\" -w -DL" + std::string(200'000, 'a')), "1 x + 1 2 * 2");
}

TEST_F(Preprocessing, TakesADevicesMacrosWhereTheyCountAndLeavesThemElsewhere) {
    const std::string paste = "#define J2(a, b) a##b\n#define J(a, b) J2(a, b)\n";
    const std::vector<std::pair<std::string, std::string>> cases{
        {"#ifdef cl_khr_fp64\nyes\n#endif\n#if defined(cl_khr_fp16) || OTHER\nno\n#endif", "yes"},
        {"#if 0\n#elifdef cl_khr_fp64\nyes\n#endif", "yes"},
        {"#define W WIDTH\n#if W == 32\nyes\n#endif", "yes"},
        {paste + "#if J(cl_khr_, fp64)\nyes\n#endif", "yes"},
        {paste + "J(bits, CHAR_BIT) FLT_MAX sin(x)", "bits8 FLT_MAX sin ( x )"},
        {"#ifndef sin\nno\n#endif\nsin(__VERSION_OF_IT__)", "sin ( 300 )"},
        {"sin(x)\n#undef sin\nint sin;", "sin ( x ) # undef sin int sin ;"},
        {"#define HAS(x) __has_builtin(x)\n#if HAS(yes) && !__has_builtin(no)\nyes\n#endif", "yes"},
        {"#ifdef __has_attribute\nno\n#endif", ""}};
    for (const auto& [text, result] : cases)
        EXPECT_EQ(words(text), result) << text;
    asked.clear();
    words("#define N 4\n#if N > M\nkernel void k(__global int* X) __attribute__((x));\n#endif", "-DM=2");
    EXPECT_THAT(asked, testing::IsEmpty());
}

TEST_F(Preprocessing, TakesAnEscapedQuoteAsTheDevicesDriverDoes) {
    EXPECT_EQ(words("A", R"(-DA=\"s\")"), "s");
    device["JCL_KEEPS_ESCAPED_QUOTES"] = "yes";
    EXPECT_EQ(words("A", R"(-DA=\"s\")"), "\"s\"");
}

TEST_F(Preprocessing, SeeksIncludesBesideTheFileThenInTheFolders) {
    folder.write("a.h", "beside");
    folder.write("my dir/a.h", "folder\n#include \"b.h\"\n#include_next <a.h>");
    folder.write("my dir/b.h", "nested\n#include \"../sub/c.h\"");
    folder.write("sub/c.h", "#include <d.h>");
    folder.write("sub/d.h", "last");
    const std::string options = "-I \"" + in("my dir") + "\"";
    EXPECT_EQ(words("#include \"a.h\"", options), "beside");
    EXPECT_EQ(words(" # include <a.h> // why", options), "folder nested last beside");
    EXPECT_EQ(words("#if __has_include(<b.h>) && !__has_include(\"c.h\")\nyes\n#endif", options), "yes");
    std::filesystem::create_directory(in("empty"));
    EXPECT_EQ(words("#include \"empty/../a.h\"\n#include <opencl-c.h>"), "beside");
    EXPECT_EQ(words("#if 1 and not 0\nyes\n#endif", "-cl-std=CLC++"), "yes");
    EXPECT_THAT(asked, testing::Not(testing::Contains("and")));
    EXPECT_EQ(words("#if 0\n#include <stdint.h>\n#endif"), "");
    EXPECT_THAT(words("\n#include <stdint.h>"), HasSubstr(in("main.cl") + ":2:"));
}

TEST_F(Preprocessing, ReadsAHeaderAsOftenAsItsGuardsAllow) {
    folder.write("a.h", "#pragma once\n#include \"b.h\"\nA");
    folder.write("b.h", "#include \"a.h\"\nB");
    folder.write("s.h", "#ifndef PASS\n#define PASS\n#include __FILE__\n#else\nagain\n#endif");
    EXPECT_EQ(words("#include \"a.h\"\n#include \"s.h\""), "B A again");
}

TEST_F(Preprocessing, NeedsNoFileOnceItHasCollectedThem) {
    for (const std::string name : {"1", "2", "3", "4"})
        folder.write("parts/" + name + ".h", name);
    const SourceFiles sources =
        collect("#ifdef cl_khr_fp64\n#define H \"parts/1.h\"\n#else\n#define H \"parts/2.h\"\n#endif\n#include H\n"
                "#define S2(x) #x\n#define S(x) S2(x)\n#include S(AT/3.h)\n#include \"" +
                    in("parts/4.h") + "\"",
                "-DAT=" + in("parts"));
    std::filesystem::remove_all(in("parts"));
    EXPECT_EQ(words(sources), "1 3 4");
    device.clear();
    EXPECT_EQ(words(sources), "2 3 4");
}

TEST_F(Preprocessing, FindsAFileThatOnlyADevicesMacrosName) {
    folder.write("bits8.h", "eight");
    EXPECT_EQ(words("#define S2(x) #x\n#define S(x) S2(x)\n#define J2(a, b) a##b\n#define J(a, b) J2(a, b)\n#include "
                    "S(J(bits, CHAR_BIT).h)"),
              "eight");
}

TEST_F(Preprocessing, LeavesNoFileNameInTheTextAndPlacesALog) {
    folder.write("secret.h", "// one\n__FILE__");
    const Preprocessed result = read(collect("first\n#include \"secret.h\"\n#warning mind\nlast __FILE__"));
    EXPECT_EQ(result.text, "first\n__FILE__\nlast __FILE__\n");
    EXPECT_THAT(result.log, testing::StartsWith(in("main.cl") + ":3:2: warning: #warning mind"));
    EXPECT_EQ(result.lines.translate("error: /tmp/x.cl:2:5: a\n<kernel>:3:1: b\nopencl-c.h:3:1: c"),
              "error: " + in("secret.h") + ":2:5: a\n" + in("main.cl") + ":4:1: b\nopencl-c.h:3:1: c");
    EXPECT_TRUE(read(collect("#warning mind", "-Werror")).failed);
}

TEST_F(Preprocessing, WritesNoStoredFileOutsideItsOwnFolder) {
    SourceFiles sources{"stored", "#include \"a.h\"\n", ""};
    sources.files = {{"/a.h", "inside"}, {"../../../../.." + in("outside"), "x"}};
    EXPECT_EQ(words(sources), "inside");
    EXPECT_FALSE(std::filesystem::exists(in("outside")));
}

TEST_F(Preprocessing, TakesFilesAsWindowsSavesThem) {
    folder.write("a.h", "\xEF\xBB\xBF#define B \\\r\n 2\r\n");
    EXPECT_EQ(words("\xEF\xBB\xBF#define A \\\r\n 1\r\n#include \"a.h\"\r\nA B"), "1 2");
    EXPECT_ERROR((void)collect(std::string("\xFF\xFEk\0", 4)), FileError, "UTF-16");
    EXPECT_ERROR(readSource("/dev/zero"), FileError, "16 MiB");
    EXPECT_ERROR(readSource(folder.path()), FileError, "Is a directory");
}

TEST_F(Preprocessing, RefusesWhatRunsAway) {
    std::string doubling = "#define M0 1+\n#define T(x) x x\n";
    for (int i = 1; i <= 40; ++i) {
        doubling +=
            "#define M" + std::to_string(i) + " M" + std::to_string(i - 1) + " M" + std::to_string(i - 1) + "\n";
        const std::string next = "#include \"" + std::to_string(i + 1) + ".h\"\n";
        folder.write(std::to_string(i) + ".h", next + next);
    }
    folder.write("41.h", "x");
    for (const std::string& text :
         {doubling + "M40", doubling + "T(M40)", doubling + "#if M40 1\n#endif", std::string("#include \"1.h\"")})
        EXPECT_THAT(words(text), HasSubstr("expand too far"));
    folder.write("self.h", "#include \"self.h\"\n#include \"self.h\"");
    EXPECT_THAT(words("#include \"self.h\""), HasSubstr("nested depth"));
}

} // namespace
} // namespace jcl::source
