#include <jcl/Error.h>
#include <jcl/source/Includes.h>
#include <jcl/source/Outline.h>
#include <jcl/source/Splitter.h>
#include <jcl/source/Traits.h>
#include <tests/support/Expect.h>
#include <tests/support/TempFolder.h>

namespace jcl::source {
namespace {

using testing::HasSubstr;
using testing::Not;

class Includes : public testing::Test {
protected:
    [[nodiscard]] Expanded expand(const std::string& text, const std::string& options = "") const {
        return expandIncludes(text, folder.path() / "main.cl", options);
    }

    const test::TempFolder folder;
};

TEST_F(Includes, AreSoughtBesideTheFileThenInTheFolders) {
    folder.write("a.h", "beside");
    folder.write("my dir/a.h", "folder\n#include \"b.h\"");
    folder.write("my dir/b.h", "nested");
    const std::string options = "-DX=1 -I \"" + folder.path().string() + "/my dir\" -w";
    EXPECT_THAT(expand("#include \"a.h\"", options).text, HasSubstr("beside"));
    EXPECT_THAT(expand(" # include <a.h> // why", options).text,
                testing::AllOf(HasSubstr("folder"), HasSubstr("nested")));
    EXPECT_EQ(expand("", options).options, "-DX=1 -w");
}

TEST_F(Includes, InCommentsAndStringsAreLeftAlone) {
    folder.write("a.h", "inside");
    EXPECT_THAT(expand("/*\n#include \"a.h\"\n*/ // \\\n#include \"a.h\"\n\"#include <a.h>\"").text,
                Not(HasSubstr("inside")));
}

TEST_F(Includes, ThatAreMissingFailOnlyWhereTheyCount) {
    EXPECT_THAT(expand("#if 0\n#include <stdint.h>\n#endif").text,
                HasSubstr("#if 0\n#error the file <stdint.h> was not found"));
}

TEST_F(Includes, InACircleEnd) {
    folder.write("a.h", "#pragma once\n#include \"b.h\"\nA");
    folder.write("b.h", "#include \"a.h\"\nB");
    EXPECT_THAT(expand("#include \"a.h\"").text, testing::MatchesRegex("#ifndef JCL_ONCE_0.*B.*A\n#endif.*"));
}

TEST_F(Includes, SavedOnWindowsGiveTheSameText) {
    EXPECT_EQ(expand("\xEF\xBB\xBF#define A \\\r\n 1\r\n").text, expand("#define A \\\n 1\n").text);
    EXPECT_ERROR((void)expand(std::string("\xFF\xFEk\0", 4)), FileError, "UTF-16");
}

TEST_F(Includes, PastTheLimitAreRefused) {
    for (int i = 0; i < 40; ++i) {
        const std::string next = "#include \"" + std::to_string(i + 1) + ".h\"\n";
        folder.write(std::to_string(i) + ".h", std::string(100000, ' ').append(next).append(next));
    }
    EXPECT_ERROR((void)expand("#include \"0.h\""), FileError, "16 MiB");
    EXPECT_ERROR(readSource("/dev/zero"), FileError, "16 MiB");
    EXPECT_ERROR(readSource(folder.path()), FileError, "Is a directory");
}

TEST_F(Includes, KeepTheirPlacesInALog) {
    const std::string header = folder.write("a.h", "1\n2\n");
    const Expanded expanded = expand("x\n#include \"a.h\"\nHERE");
    const auto line = 1 + std::ranges::count(expanded.text.substr(0, expanded.text.find("HERE")), '\n');
    EXPECT_EQ(expanded.lines.translate("error: /tmp/x.cl:3:5: a\n<kernel>:" + std::to_string(line) +
                                       ":1: b\nopencl-c.h:3:1: c"),
              "error: " + header + ":2:5: a\n" + folder.path().string() + "/main.cl:3:1: b\nopencl-c.h:3:1: c");
}

TEST(Traits, ComeFromWordsAndOptionsButNotComments) {
    const auto plain = traitsOf("// barrier printf float16\nkernel void k(global float* locality) {}", "");
    EXPECT_FALSE(plain.observesGroup || plain.prints);
    EXPECT_EQ(plain.alignment, 8U);
    EXPECT_TRUE(traitsOf("", "-DID=get_local_id(0)").observesGroup);
    EXPECT_TRUE(traitsOf("__local int x;", "").observesGroup);
    EXPECT_TRUE(traitsOf("printf(\"\");", "").prints);
    EXPECT_EQ(traitsOf("double3 x;", "").alignment, 32U);
}

TEST(Outlines, FollowCallsThroughMacrosAndConditions) {
    const std::vector<Token> tokens = tokenize(R"(
        #define ID get_group_id(0)
        constant int table[] = {sizeof(int)};
        int plain(void) { return 1; }
        int __attribute__((pure)) inner(int a) {
        #if A
            if (a) {
        #else
            if (!a) {
        #endif
                return ID; }
            return 0; }
        kernel void outer(void) { inner(plain()); })");
    EXPECT_THAT(Outline(tokens).reaching({"get_group_id"}),
                testing::ElementsAre("ID", "get_group_id", "inner", "outer"));
}

TEST(EmptyKernels, GetAParameterAndOtherFunctionsDoNot) {
    EXPECT_EQ(
        fillEmptyKernels("kernel void a() {} void b() {} __kernel void c(void) {} kernel void d(int x) {}"),
        "kernel void a(int jcl_filler_) {} void b() {} __kernel void c(int jcl_filler_) {} kernel void d(int x) {}");
}

} // namespace
} // namespace jcl::source
