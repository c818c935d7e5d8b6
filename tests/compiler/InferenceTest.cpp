// Bare buffers and declarations in the job API, and jclc --explain.

#include <tests/compiler/Workers.h>
#include <tests/support/Expect.h>
#include <tests/support/RunCommand.h>
#include <tests/support/TempFolder.h>

#include <fmt/core.h>

#include <numeric>

namespace jcl::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

std::string explained(const std::string& text, std::vector<std::string> flags = {}) {
    const TempFolder folder;
    flags.insert(flags.begin(), {JCL_BIN_DIR "/jclc", "--explain", folder.write("k.cl", text)});
    const CommandResult result = runCommand(flags);
    EXPECT_EQ(result.status, 0) << result.err;
    return result.out;
}

TEST(Explain, TellsWhichKernelsSplitAndWhyNot) {
    // A body, and what is said of it. `a`, `b` and `t` are buffers of ints, and `n` is 1024, like the range.
    const std::vector<std::pair<std::string, std::string>> cases{
        {"a[i] = b[t[i]];", "b: in, the same for all parts"},
        {"a[i] = b[i];", "a: overwrite, 4 bytes for each id0\n"},
        {"if (b[i] > 0) a[i] = 1;", "a: out, 4 bytes"},
        {"bool any = b[i] == 1 || b[i] == 2 || b[i] == 3; if (any) a[i] = 1;", "a: out, 4 bytes"},
        {"int unused = b[i + 9] + 1; a[i] = 0;", "(id0 + 9), if ?"},
        {"a[2 * i] = 1;", "a: out, 8 bytes"},
        {"a[2 * i] = 1; a[2 * i + 1] = 2;", "a: overwrite, 8 bytes"},
        {"for (int c = 0; c < 3; ++c) a[c * n + i] = c;", "a: overwrite, 4 bytes"},
        {"for (int j = i; j < 4 * n; j += get_global_size(0)) a[j] = 0;", "a: overwrite, 4 bytes"},
        {"a[i] += a[i + n];", "a: inOut, 4 bytes"},
        {"a[n - 1 - i] = b[i / 3];", "a: overwrite, each part its own ranges"},
        {"a[i] = b[(i + 1) % n] + b[(i + n - 1) % n];", "b: in, 4 bytes for each id0"},
        {"a[i] = b[max(i - 1, 0)] + b[min(i + 1, n - 1)];", "b: in, 4 bytes for each id0, and a halo"},
        {"if ((uint)(i - 1) < n - 2) a[i - 1] = 0;", "a: overwrite, 4 bytes"},
        {"if (get_local_id(0) == 0) a[get_group_id(0)] = 1;", "a: overwrite, 4 bytes for each group0"},
        {"vstore4(vload4(i, b), i, a);", "b: in, 16 bytes"},
        {"a[4 * i + (t[i] & 3)] = 1;", "a: out, 16 bytes"},
        {"int2 p = (int2)(i, 0) + 1; a[p.x * p.y] = 0;", "a: overwrite, 4 bytes"},
        {"a[mad24(i, 2, 1)] = 0;", "a: out, 8 bytes"},
        {"global int* p = n > 5 ? a : b; p[i] = 0;", "b: untouched"},
        {"local int l[64]; async_work_group_copy(l, b + 64 * get_group_id(0), 64, 0);",
         "b: in, 256 bytes for each group0"},
        {"a[t[i]] = 1;", "k.cl:2 writes 'a' at a place that is known only as it runs"},
        {"a[i / 2] = 1;", "k.cl:2 writes 'a' where other work-items may too"},
        {"a[(uchar)i] = 1;", "k.cl:2 writes 'a' at a place whose calculation may wrap around"},
        {"a[i * 4194304] = 1;", "may wrap around"},
        {"int x = a[i + 1];\na[i] = x;", "k.cl:2 reads 'a'"},
        {"atomic_inc(a + i);", "k.cl:2 uses an atomic on 'a'"},
        {"global int* p[2] = {a, b}; p[t[i]][i] = 1;", "does not split"},
        {"if (b != 0) b[i] = 0;", "does not split"},
        {"printf(\"%d\", i);", "k.cl:2 calls printf"},
        {"if (n > 3) goto in; for (; i < n; ++i) { in: a[i] = 0; }", "it jumps into a loop"},
    };
    for (const auto& [body, said] : cases)
        EXPECT_THAT(
            explained(
                "kernel void k(global int* a, global int* b, global int* t, int n) { int i = get_global_id(0);\n" +
                body + "}"),
            HasSubstr(said))
            << body;
}

TEST(Explain, TakesTheLaunchAndFieldsOfArguments) {
    const std::string text = R"(typedef struct { float unused; int width; } Shape;
        kernel void k(global short* a, Shape shape) { a[get_global_id(1) * shape.width + get_global_id(0)] = VALUE; })";
    EXPECT_THAT(explained(text, {"-DVALUE=1 + 2", "--range", "640x480", "--arg", "shape=640"}),
                AllOf(HasSubstr("k splits with the range 640x480, shape = 640"),
                      HasSubstr("a: overwrite, 1280 bytes for each id1"),
                      HasSubstr("k.cl:2 writes 2 bytes at 2 * (id1 * shape@4 + id0)")));
    EXPECT_THAT(explained(text, {"-D", "VALUE", "--range", "640x480", "--arg", "shape=639"}),
                HasSubstr("k does not split"));
}

TEST(Explain, TakesTheBranchesThatClangsOwnMacrosChoose) {
    const auto with = [](const std::string& condition) {
        return explained("#ifndef __guard\n#define __guard\n#if " + condition +
                         "\n#define N 1\n#else\n#define N 0\n#endif\n#endif\nkernel void k(global int* a) { "
                         "a[get_global_id(0) * N] = 0; }");
    };
    for (const char* condition : {"defined(cl_khr_fp64)", "__OPENCL_VERSION__ >= 120", "!defined(__NV_CL_C_VERSION)"}) {
        EXPECT_THAT(with(condition), HasSubstr("k splits")) << condition;
        EXPECT_THAT(with(std::string("!(") + condition + ")"), HasSubstr(":9 writes 'a'")) << condition;
    }
}

TEST(Explain, NamesWhatIsWrongWithItsInput) {
    const TempFolder folder;
    const std::string good = folder.write("good.cl", "\xEF\xBB\xBFkernel void k(int n) {}\r\n");
    const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
        {{folder.write("bad.cl", "\nkernel void k() { x; }")}, "bad.cl:2:"},
        {{folder.write("none.cl", "")}, "it has no kernel"},
        {{"missing.cl"}, "missing.cl"},
        {{good, "--range", "3x0"}, "--range takes one to three sizes"},
        {{good, "--range", "10", "--group", "3"}, "does not divide"},
        {{good, "--arg", "m=1"}, "has a parameter 'm'"},
        {{good, "--arg"}, "needs a value"}};
    for (auto [words, said] : cases) {
        words.insert(words.begin(), {JCL_BIN_DIR "/jclc", "--explain"});
        const CommandResult result = runCommand(words);
        EXPECT_NE(result.status, 0);
        EXPECT_THAT(result.err, HasSubstr(said));
    }
    EXPECT_EQ(runCommand({JCL_BIN_DIR "/jclc", "--explain", good}).status, 0);
}

class BareBuffers : public testing::Test {
protected:
    static constexpr int count = 3000;

    static std::vector<int> numbers(int first = 0) {
        std::vector<int> values(count + 1);
        std::iota(values.begin(), values.end(), first);
        return values;
    }

    const Program program =
        Program::fromSource("kernel void next(global const int* from, global int* to, int shift) {\n"
                            "    to[get_global_id(0)] = from[get_global_id(0) + shift] + 1; }");
    Job job = Job(program.kernel("next")).range(count).balance(even());
    Buffer<int> x{numbers()};
    Buffer<int> y{numbers(-count)};
};

TEST_F(BareBuffers, SplitAndMoveOnlyWhatIsTouched) {
    const Report report = gridOfThree().submit(job.args(x, y, 1)).get();
    EXPECT_EQ(devicesUsedIn(report), 3);
    EXPECT_EQ(bytesMovedIn(report), count * sizeof(int));
    std::vector<int> expected = numbers(2);
    expected.back() = 0;
    EXPECT_EQ(y.read(), expected);
}

TEST_F(BareBuffers, CountAsOneWhereTheyAreOne) {
    EXPECT_EQ(devicesUsedIn(gridOfThree().submit(job.args(x, x, 0)).get()), 3);
    EXPECT_EQ(devicesUsedIn(gridOfThree().submit(job.args(in(x, slice()), x, 0)).get()), 3);
    EXPECT_EQ(x.read().front(), 2);
    const Report report = gridOfThree().submit(job.args(x, x, 1)).get();
    EXPECT_EQ(devicesUsedIn(report), 1);
    EXPECT_THAT(report.devices(), testing::Contains(testing::Property(&DeviceReport::leftOut,
                                                                      HasSubstr("<source>:2 writes 'to' where"))));
}

TEST_F(BareBuffers, SplitBehindGuardsAndTestsOfTheirDevicesMacros) {
    const Program program = Program::fromSource(R"(
        #ifndef __my_header
        #define __my_header
        #if defined(cl_khr_fp64) && defined(JCL_CPU)
        #define AT(i) (i + 1)
        #else
        #define AT(i) (i)
        #endif
        #endif
        kernel void k(global const int* from, global int* to) { to[get_global_id(0)] = from[AT(get_global_id(0))]; })");
    EXPECT_EQ(
        devicesUsedIn(gridOfThree().submit(Job(program.kernel("k")).range(count).args(x, y).balance(even())).get()), 3);
    std::vector<int> expected = numbers(1);
    expected.back() = 0;
    EXPECT_EQ(y.read(), expected);
}

TEST_F(BareBuffers, MayBeOverrunByAnElementFromAnyPart) {
    const Program program = Program::fromSource(R"(kernel void k(global int* over, global int* to, int n) {
        int i = get_global_id(0);
        if (i == 0) over[n] = 99;
        to[i] = i + (over[-1] & 0); })");
    gridOfThree().submit(
        Job(program.kernel("k")).range(count + 1).args(x, y, static_cast<int>(count) + 1).balance(even()));
    EXPECT_EQ(x.read(), numbers());
    EXPECT_EQ(y.read(), numbers());
}

TEST_F(BareBuffers, RunWholeWithoutInference) {
    const Grid grid = Grid::open(Options(threeWorkers().options()).set("inference", "off"));
    EXPECT_EQ(devicesUsedIn(grid.submit(job.args(x, y, 1)).get()), 1);
    EXPECT_EQ(y.read().front(), 2);
}

TEST_F(BareBuffers, DoNotMindADamagedCache) {
    const TempFolder cache;
    const Grid grid = Grid::open(Options(threeWorkers().options()).set("cache", cache.path()));
    for (int round = 0; round < 2; ++round) {
        const Program fresh = Program::fromSource("kernel void k(global int* x) { ++x[get_global_id(0)]; }");
        EXPECT_EQ(devicesUsedIn(grid.submit(Job(fresh.kernel("k")).range(count).args(x).balance(even())).get()), 3);
        for (const auto& file : std::filesystem::directory_iterator(cache.path() / "summaries"))
            std::filesystem::resize_file(file, file.file_size() - 3);
    }
    EXPECT_EQ(x.read().front(), 2);
}

TEST_F(BareBuffers, LeaveDeclarationsThatAreTooSmallNoChance) {
    const Grid& grid = gridOfThree();
    EXPECT_ERROR(
        grid.submit(job.args(in(x, slice()), out(y, slice()), 1)), ArgumentError,
        "argument 0 (int* from): its declaration is too small: for the id 0, <source>:2 reads 'from' at element 1");
    EXPECT_ERROR(grid.submit(job.args(x, in(y), 0)), ArgumentError, "writes 'to'");
    EXPECT_EQ(y.read(), numbers(-count));
    grid.submit(job.args(in(x, slice().halo(0, 1)), out(y, slice()), 1));
    EXPECT_EQ(y.read().front(), 2);
}

} // namespace
} // namespace jcl::test
