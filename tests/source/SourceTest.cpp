#include "jcl/source/TypeNames.h"
#include <jcl/Error.h>
#include <jcl/source/Includes.h>
#include <jcl/source/Options.h>
#include <jcl/source/Preprocessor.h>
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

TEST(Options, SplitAtBlanksOutsideQuotesWhateverTheirLength) {
    const std::string longName(200'000, 'a');
    const std::vector<Option> all = splitOptions(" -D A='1 2'\t-w -D" + longName + " -DB=\" -I ");
    std::vector<std::string> texts(all.size());
    std::ranges::transform(all, texts.begin(), &Option::text);
    EXPECT_TRUE((texts == std::vector<std::string>{"-D A='1 2'", "-w", "-D" + longName, "-DB=\"", "-I"}));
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
    const auto plain = traitsOf("// printf float16\nkernel void k(global float* x) {}", "");
    EXPECT_FALSE(plain.prints);
    EXPECT_EQ(plain.alignment, 8U);
    EXPECT_TRUE(traitsOf("", "-DSAY=printf").prints);
    EXPECT_EQ(traitsOf("double3 x;", "").alignment, 32U);
}

/// The program's last line once it is preprocessed.
std::string expanded(const std::string& text, const std::string& options = "",
                     const std::set<std::string>& marks = {}) {
    const std::string result = preprocess(text, options, marks);
    const std::size_t start = result.rfind('\n', result.size() - 2) + 1;
    return result.substr(start, result.size() - start - 2);
}

TEST(Macros, ExpandAsInC) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"#define A B + 1\n#define B A * 2\nA", "A * 2 + 1"},
        {"#define F(x) (x)\n#define G (y)\nF G F (F((1, 2)))", "F ( y ) ( ( ( 1 , 2 ) ) )"},
        {"#define NEG -1\n#define f 3\n#define e 4\n-NEG 1.f 1e+e f", "- - 1 1.f 1e+e 3"},
        {"#define J(a, b) a##b\n#define K(a, b) J(a, b)\n#define N 4\nJ(float, N) K(float, N) J(, x) J(x, ) J(<, <) "
         "J(,)",
         "floatN float4 x x <<"},
        {"#define J(a, b, c) a ## b ## c\nJ(1, , 3) J(, , 3) J(, 2, )", "13 3 2"},
        {"#define S(x) #x\n#define T(x) S(x)\n#define N 4\nS(N) T(N) S(a  +b \"\\n\")", R"("N" "4" "a +b \"\\n\"")"},
        {"#define P(f, ...) g(f, ## __VA_ARGS__)\nP(1) P(1, 2, 3)", "g ( 1 ) g ( 1 , 2 , 3 )"},
        {"#define CALL(m, x) m(x)\n#define TWICE(x) x x\n#define LATER TWICE\nCALL(TWICE, 1) LATER(2)", "1 1 2 2"},
        {"#define min(a, b) min((a), b)\n#define ID(x) x\nID(min(min(1, 2), 3))", "min ( ( min ( ( 1 ) , 2 ) ) , 3 )"},
        {"#define A 1\n#undef A\n#define L \\ \n __LINE__\nA L", "A 5"}};
    for (const auto& [text, result] : cases)
        EXPECT_EQ(expanded(text), result) << text;
    EXPECT_EQ(expanded("A B C(2)", "-DA -D B=x+1 -D\"C(v)=v * v\" -w"), "1 x + 1 2 * 2");
    EXPECT_THROW(expanded("#define F(x) x\nF(1"), BuildError);
}

TEST(Branches, AreKeptAsTheCompilerMarkedThem) {
    const std::string text = "#if A\n1\n#elif B\n2\n#ifdef C\n3\n#else\n4\n#endif\n#else\n5\n#endif\n6";
    EXPECT_THAT(markBranches(text), HasSubstr("#elif B\n#define JCL_BRANCH_1\n"));
    EXPECT_EQ(expanded(text, "", {"jcl_branch_1", "jcl_branch_3"}), "2 4 6");
    EXPECT_EQ(expanded(text, "", {"jcl_branch_4"}), "5 6");
}

TEST(Kernels, ObserveTheirGroupsOnlyThroughWhatTheyCall) {
    std::vector<protocol::Signature> signatures(2);
    signatures[0].name = "plain";
    signatures[1].name = "grouped";
    rewriteForSplitting(R"(constant int table[] = {sizeof(int)};
        int __attribute__((pure)) inner(void) { return get_local_id(0); }
        kernel void plain(void) { get_global_size(0); }
        kernel void grouped(void) { inner(); })",
                        signatures);
    EXPECT_FALSE(signatures[0].observesGroup);
    EXPECT_TRUE(signatures[1].observesGroup);
}

TEST(EmptyKernels, GetAParameterAndOtherFunctionsDoNot) {
    EXPECT_EQ(
        fillEmptyKernels("kernel void a() {} void b() {} __kernel void c(void) {} kernel void d(int x) {}"),
        "kernel void a(int jcl_filler_) {} void b() {} __kernel void c(int jcl_filler_) {} kernel void d(int x) {}");
}

TEST(TypeNames, AliasesFollowChainsOfTypedefs) {
    std::set<std::string, std::less<>> names{"sampler_t"};
    addAliases("typedef sampler_t A, B; typedef int C; typedef A const D; kernel void k(A a) {}", names);
    EXPECT_THAT(names, testing::ElementsAre("A", "B", "D", "sampler_t"));
}

} // namespace
} // namespace jcl::source
