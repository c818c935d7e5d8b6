// A program's text and options mean through the driver what they mean natively.

#include <tests/icd/Platform.h>
#include <tests/support/TempFolder.h>

namespace jcl::test {
namespace {

using testing::HasSubstr;

class Sources : public TwoDevices {
protected:
    [[nodiscard]] cl::Program withValue(const std::string& head, const std::string& options = "") const {
        return built(head + "\nkernel void k(global int* x) { x[get_global_id(0)] = VALUE; }", options);
    }

    /// What all of its work-items write, or -1.
    [[nodiscard]] cl_int valueOf(const cl::Program& made) const {
        const cl::Buffer buffer = bufferOf(Ints(512));
        cl::CommandQueue queue = queues[1];
        cl::KernelFunctor<cl::Buffer>(made, "k")({queue, 512}, buffer).wait();
        const Ints values = contentsOf(buffer);
        return std::ranges::count(values, values[0]) == 512 ? values[0] : -1;
    }

    [[nodiscard]] std::string logOf(const std::string& text, const std::string& options = "") const {
        const cl::Program made(context, text);
        EXPECT_CODE(CL_BUILD_PROGRAM_FAILURE, made.build(options.c_str()));
        return made.getBuildInfo<CL_PROGRAM_BUILD_LOG>(devices[1]);
    }

    const TempFolder folder;
    const std::string searching = "-I " + folder.path().string();
};

TEST_F(Sources, HaveTheirNativeValues) {
    folder.write("o'brien/t.h", "#define FOUND 1000");
    const std::string head = R"(
        #define J2(a, b) a##b
        #define J(a, b) J2(a, b)
        #if __has_include("t.h") && __has_builtin(__builtin_expect) && true && !defined(JCL_CPU)
        #include "t.h"
        #endif
        constant int two = 2, bits8 = 100, bitsCHAR_BIT = 0;
        int less(int a) { -\
-a; return a; }
        #line 10000
        constant int line = __LINE__;
        #define VALUE line + FOUND + J(bits, CHAR_BIT) + less(11) + DIFFERENCE + (600 < LIMIT))";
    EXPECT_EQ(
        valueOf(withValue(
            head,
            searching + "/o'brien -DLIMIT=\"2\" -DDIFFERENCE=\"(9 -two)\" -gline-tables-only -s a.cl -fno-bin-llvmir")),
        11117);
}

TEST_F(Sources, GetNoWarningForWhatCameFromAMacro) {
    EXPECT_EQ(
        valueOf(withValue(
            "#define IS(a, b) (a == b)\nint f(int x) { if (IS(x, 0)) return IS(x, x); return 0; }\n#define VALUE f(0)",
            "-Werror")),
        1);
}

TEST_F(Sources, SeeTheExtensionsAndTheVersionThatTheirHostSees) {
    const std::string listed = devices[1].getInfo<CL_DEVICE_EXTENSIONS>();
    ASSERT_THAT(listed, testing::AllOf(HasSubstr("cl_khr_fp64"), testing::Not(HasSubstr("cl_khr_spir"))));
    const std::string version = devices[1].getInfo<CL_DEVICE_VERSION>();
    EXPECT_EQ(valueOf(withValue(
                  "#if defined(cl_khr_fp64) && !defined(cl_khr_spir)\n#define VALUE __OPENCL_VERSION__\n#endif")),
              (100 * (version[7] - '0')) + (10 * (version[9] - '0')));
}

TEST_F(Sources, ThatFailGiveTheUsersFileAndLine) {
    const std::string header =
        folder.write("bad.h", "// one\n#ifdef STOP\n#error stop\n#endif\nint f(void) { return nothing; }");
    EXPECT_THAT(logOf("#include <bad.h>", searching), HasSubstr(header + ":5:"));
    EXPECT_THAT(logOf("#include <bad.h>", searching + " -DSTOP"), HasSubstr(header + ":3:2: error: #error stop"));
    EXPECT_CODE(CL_INVALID_BUILD_OPTIONS, std::ignore = built("#ifdef A\n#endif", "-o file"));
}

TEST_F(Sources, LiveOnInABinaryWhenTheirFilesAreGone) {
    const std::string header = folder.write("v.h", "#ifdef cl_khr_fp64\n#define VALUE 42\n#endif");
    const auto binaries = withValue("#include \"" + header + "\"").getInfo<CL_PROGRAM_BINARIES>();
    std::filesystem::remove(header);
    const std::string stored = readFile(JCL_SOURCE_DIR "/tests/icd/fixtures/version2.bin");
    for (const std::vector<unsigned char>& bytes : {binaries.front(), {stored.begin(), stored.end()}}) {
        const cl::Program loaded(context, {devices[1]}, {bytes});
        loaded.build();
        EXPECT_EQ(valueOf(loaded), 42);
    }
}

} // namespace
} // namespace jcl::test
