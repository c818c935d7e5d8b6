// Bare buffers and declarations in the job API, and jclc --explain.

#include <jcl/access/Summary.h>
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
        {"int m = 0; for (int j = 2; j <= 8; j *= 2) { if (n >= j) m = j; } a[16 * i + m] = 1;", "a: out, 64 bytes"},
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
        {"uint h = i;\n#define MIX h ^= h << 13; h ^= h >> 17; h ^= h << 5;\nMIX MIX MIX MIX MIX MIX a[4 * i + (h & "
         "3)] = 1;",
         "a: out, 16 bytes"},
        {"a[t[i]] = 1;", "k.cl:2 writes 'a' at a place that is known only as it runs"},
        {"a[i / 2] = 1;", "k.cl:2 writes 'a' where other work-items may too"},
        {"a[(uchar)i] = 1;", "k.cl:2 writes 'a' at a place whose calculation may wrap around"},
        {"a[i * 4194304] = 1;", "may wrap around"},
        {"int x = a[i + 1];\na[i] = x;", "k.cl:2 reads 'a'"},
        {"atomic_inc(a + i);", "a: inOut, 4 bytes"},
        {"for (int y = 0; y < 5000; ++y) a[y * n + i] = 0;", "a: overwrite, 4 bytes for each id0 in each of 5000 rows"},
        {"const int to[] = {-1, 0, 1}; for (int q = 0; q < 3; ++q) a[i] += b[(i + to[q] + n) % n];",
         "b: in, 4 bytes for each id0, and a halo"},
        {"int at[4]; for (int k = 0; k < 4; ++k) at[k] = k * n + i; for (int k = 0; k < 4; ++k) a[at[k]] = k;",
         "a: out, 4 bytes"},
        {"for (int j = t[i]; j < t[i + 1]; ++j) a[i] += b[j];", "the values in 't' narrow"},
        {"global int* p[2] = {a, b}; p[t[i]][i] = 1;", "t: inOut, merged"},
        {"if (b != 0) b[i] = 0;", "b: inOut, merged"},
        {"printf(\"%d\", i);", "k.cl:2 calls printf"},
        {"if (n > 3) goto in; for (; i < n; ++i) { in: a[i] = 0; }", "a: out, merged"},
    };
    for (const auto& [body, said] : cases)
        EXPECT_THAT(
            explained(
                "kernel void k(global int* a, global int* b, global int* t, int n) { int i = get_global_id(0);\n" +
                body + "}"),
            HasSubstr(said))
            << body;
}

TEST(Explain, KnowsTheElementsOfBuiltInFunctions) {
    // The type that `a` points to, a body, and what is said of it.
    const std::vector<std::array<std::string, 3>> cases{
        {"short", "vstore3(vload3(i, a), i, a);", "writes 6 bytes at 6 * id0"},
        {"half", "vstore_half4((float4)1, i, a);", "writes 8 bytes at 8 * id0"},
        {"half", "vstorea_half3(vloada_half3(i, a), i, a);", "reads 6 bytes at 8 * id0"},
        {"float3", "local float3 l[1]; async_work_group_copy(a + i, l, 1, 0);", "writes 16 bytes at 16 * id0"},
        {"uchar16", "local uchar16 l[1]; async_work_group_copy(l, a + i, 1, 0);", "reads 16 bytes at 16 * id0"},
        {"double2", "sincos((double2)1, a + i);", "writes 16 bytes at 16 * id0"},
        {"int2", "frexp((double2)1, a + i);", "writes 8 bytes at 8 * id0"},
        {"long", "atom_inc(a + i);", "uses an atomic on 8 bytes at 8 * id0"},
        {"atomic_uint", "atomic_load(a + i);", "uses an atomic on 4 bytes at 4 * id0"},
        {"void", "((global short*)a)[i] = 1;", "writes 2 bytes at 2 * id0"}};
    for (const auto& [type, body, said] : cases)
        EXPECT_THAT(explained(fmt::format("kernel void k(global {}* a) {{ int i = get_global_id(0); {} }}", type, body),
                              {"-cl-std=CL2.0"}),
                    HasSubstr(said))
            << body;
}

TEST(Explain, TellsImagesAndSamplersFromBuffers) {
    const std::string said = explained(R"(typedef image2d_t Picture;
        typedef struct { float4 value; } image_t;
        kernel void k(read_only Picture picture, sampler_t given, constant int* unused, global image_t* a) {
            const sampler_t own = CLK_FILTER_NEAREST;
            a[get_global_id(0)].value = read_imagef(picture, given, (int2)0) + read_imagef(picture, own, (int2)0); })");
    EXPECT_THAT(said, AllOf(HasSubstr("k splits"), HasSubstr("unused: untouched"), HasSubstr("a: overwrite, 16 bytes"),
                            testing::Not(HasSubstr("picture:")), testing::Not(HasSubstr("given:"))));
}

TEST(Explain, CutsAlongTheDimensionThatSuitsTheData) {
    const std::string text = R"(
        kernel void byX(global int* a, int n) { a[get_global_id(0) * n + get_global_id(1)] += 1; }
        kernel void byY(global int* a, int n) { a[get_global_id(1) * n + get_global_id(0)] += 1; })";
    EXPECT_THAT(explained(text, {"--range", "1024x1024"}),
                AllOf(HasSubstr("byX splits along dimension 0 with"), HasSubstr("byY splits with")));
    EXPECT_THAT(explained(text, {"--range", "1024x1x1"}), HasSubstr("byY splits along dimension 0"));
}

TEST(Explain, KnowsWhatAKernelTooLargeToInlineWrites) {
    std::string text = "void f0(global int* to, global int* from) { to[from[1]] = *from; }\n";
    for (int level = 1; level < 30; ++level)
        text += fmt::format("void f{0}(global int* to, global int* from) {{ f{1}(to, from); f{1}(to + 1, from); }}\n",
                            level, level - 1);
    EXPECT_THAT(
        explained(text +
                  "kernel void k(global int* a, global int* b, global int* c) { f29(a, b); c[get_global_id(0)] = 0; }"),
        AllOf(HasSubstr("a: out, merged"), HasSubstr("b: in,"), HasSubstr("c: overwrite, 4 bytes")));
}

TEST(Explain, NumbersLoopsInTheOrderOfTheSource) {
    EXPECT_THAT(explained(R"(kernel void k(global char* a, int n) {
        for (int i = 0; i < n; ++i) for (int j = 0; j < n; ++j) a[j] = 0;
        for (int i = 0; i < n; ++i) a[i] = 1; })"),
                AllOf(HasSubstr(":2 writes 1 byte at round2"), HasSubstr(":3 writes 1 byte at round3")));
}

TEST(Explain, TakesTheLaunchAndFieldsOfArguments) {
    const std::string text = R"(typedef struct { float unused; int width; } Shape;
        kernel void k(global short* a, Shape shape) { a[get_global_id(1) * shape.width + get_global_id(0)] = VALUE; })";
    EXPECT_THAT(explained(text, {"-DVALUE=1 + 2", "--range", "640x480", "--arg", "shape=640"}),
                AllOf(HasSubstr("k splits with the range 640x480, shape = 640"),
                      HasSubstr("a: overwrite, 1280 bytes for each id1"),
                      HasSubstr("k.cl:2 writes 2 bytes at 2 * (id1 * shape@4 + id0)")));
    EXPECT_THAT(explained(text, {"-D", "VALUE", "--range", "640x480", "--arg", "shape=639"}),
                HasSubstr("a: out, merged"));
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
    EXPECT_EQ(devicesUsedIn(gridOfThree().submit(job.args(x, x, 1)).get()), 3) << "it races, and is merged";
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
        if (i == 0 && to[i] < 0) over[n] = 99;
        to[i] = i + (to[i] <= 0 ? over[-1] & 0 : 1); })");
    const Report report =
        gridOfThree()
            .submit(Job(program.kernel("k")).range(count + 1).args(x, y, static_cast<int>(count) + 1).balance(even()))
            .get();
    EXPECT_EQ(devicesUsedIn(report), 3);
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

/// Kernels k0, k1 and so on, each on a line of its own, from bodies in which `i` and `j` are the ids.
Program programOfBodies(const std::string& parameters, const std::vector<std::pair<std::string, std::string>>& cases) {
    std::string text;
    for (std::size_t k = 0; k < cases.size(); ++k)
        text += fmt::format("kernel void k{}({}) {{ int i = get_global_id(0), j = get_global_id(1); {} }}\n", k,
                            parameters, cases[k].first);
    return Program::fromSource(text);
}

/// "accepted" if there is none. The job does not run.
std::string refusalOf(const Job& job) try {
    std::ignore = gridOfThree().shares(Job(job).balance(even()));
    return "accepted";
} catch (const ArgumentError& error) {
    return error.what();
}

TEST(Overruns, AreRefusedWhereTheyAreCertain) {
    // The range is 30x50, and `a` has 1500 elements.
    const std::vector<std::pair<std::string, std::string>> cases{
        {"a[j * 50 + i] = 1;",
         "kernel 'k0': argument 0 (int* a): its buffer has 1500 elements, but with the range 30x50, <source>:1 writes "
         "'a' at element 2479, which needs 2480. The range 50x30 would fit"},
        {"b[j * 30 + i] = a[j * 30 + i - 1];", "reads 'a' at element -1, before its start"},
        {"for (int c = 0; c <= 30; ++c) a[j * 30 + c] = 1;", "at element 1500, which needs 1501"},
        {"vstore2((int2)1, j * 30 + i, a);", "which needs 3000"},
        {"a[(j * 30 + i) * 3 / 2] = 1;", "which needs 2249"},
        {"if (j * 40 + i < 1965) a[j * 40 + i] = 1;", "its buffer has 1500"},
        {"atomic_inc(a + 1500);", "uses an atomic on 'a' at element 1500"},
        {"frexp(1.f, a + j * 50 + i);", "writes 'a' at element 2479"},
        {"local int t[9]; t[0] = 0; async_work_group_copy(a + 1495, t, 9, 0);", "at element 1503"},
        {"local int t[9]; t[0] = 0; async_work_group_strided_copy(a, t, 9, 200, 0);", "at element 1600"},
        {"local int t[9]; t[0] = 0; async_work_group_copy(a + 1500, t, 0, 0);", "accepted"},
        {"a[j * 30 + i] = 1;", "accepted"},
        {"if (j * 50 + i < 1500) a[j * 50 + i] = 1;", "accepted"},
        {"if (b[i] > 0) a[j * 50 + i] = 1;", "accepted"},
        {"a[b[i] + 1500] = 1;", "accepted"},
        {"a[(j - 49) * (i - 29) + i * j] = 1;", "accepted"},
        {"for (int c = 0; c < 2000; ++c) { if (b[c % 9] == 0) break; a[c] = 1; }", "accepted"}};
    const Program program = programOfBodies("global int* a, global int* b", cases);
    const Buffer<int> a(1500);
    const Buffer<int> b(1500);
    for (std::size_t k = 0; k < cases.size(); ++k) {
        Job job = Job(program.kernel(fmt::format("k{}", k))).range(30, 50);
        EXPECT_THAT(refusalOf(job.args(a, b)), HasSubstr(cases[k].second)) << cases[k].first;
        EXPECT_THAT(refusalOf(job.args(inOut(a), inOut(b))), HasSubstr(cases[k].second)) << cases[k].first;
    }
    EXPECT_THAT(refusalOf(Job(program.kernel("k0")).range(30, 60).args(a, b)), testing::EndsWith("which needs 2980"));
    EXPECT_THAT(refusalOf(Job(program.kernel("k6")).range(4).args(reduce(a, Operator::Sum), b)),
                HasSubstr("needs 1501"));
}

TEST(Overruns, OfLocalMemoryAreRefusedToo) {
    const Kernel kernel = Program::fromSource(R"(kernel void k(global int* a, local int* t) {
        t[get_local_id(0)] = 1; barrier(CLK_LOCAL_MEM_FENCE); a[get_global_id(0)] = t[0]; })")
                              .kernel("k");
    const Buffer<int> a(128);
    EXPECT_THAT(refusalOf(Job(kernel).range(128).group(64).args(a, local<char>(64))),
                HasSubstr("it is given 64 bytes of local memory, but <source>:2 writes 't' at byte 255"));
    EXPECT_EQ(refusalOf(Job(kernel).range(128).group(64).args(a, local<int>(64))), "accepted");
}

TEST_F(BareBuffers, AreNotOverrunByAPaddedRangeOrByItsCheck) {
    job.range(3072).group(128).args(in(x, slice()), out(y, slice()), 0);
    EXPECT_ERROR(gridOfThree().submit(job), ArgumentError, "its buffer has 3001 elements, but with the range 3072");
    EXPECT_ERROR(job.check(gridOfThree()), ArgumentError, "which needs 3072");
    EXPECT_EQ(y.read(), numbers(-count));
}

TEST(ReductionObjects, AreRefusedWhereTheirValueIsUsed) {
    const std::string used = "argument 0 (int* count): its value is used";
    const std::vector<std::pair<std::string, std::string>> cases{
        {"if (i % 2) list[atomic_inc(count)] = i;", "what <source>:1 writes depends on what an atomic on it returns"},
        {"list[i] = atomic_add(count, 2);", used},
        {"count[1 + atomic_inc(count)] = i;", used},
        {"if (atomic_inc(count + i % 7) == 0) atomic_inc(list);", used},
        {"local int base[2]; if (get_local_id(0) == 0) base[1] = atomic_add(count, 64); barrier(CLK_LOCAL_MEM_FENCE); "
         "list[base[1] + get_local_id(0)] = i;",
         used},
        {"int unused = atomic_inc(count); atomic_inc(list + i % 7);", "accepted"},
        {"int old; do old = *count; while (atomic_cmpxchg(count, old, old + i) != old); atomic_inc(list);", "accepted"},
        {"for (int c = 0; c < 3; ++c) { int old = 0; for (;;) { int seen = atomic_cmpxchg(count, old, old + i); "
         "if (seen == old) break; old = seen; } atomic_inc(list + c); }",
         "accepted"},
        {"local int n; n = 0; barrier(CLK_LOCAL_MEM_FENCE); if (atomic_inc(&n) == 0) atomic_inc(count);", "accepted"}};
    const Program program = programOfBodies("global int* count, global int* list", cases);
    const Buffer<int> count(257);
    const Buffer<int> list(256);
    for (std::size_t k = 0; k < cases.size(); ++k) {
        Job job = Job(program.kernel(fmt::format("k{}", k))).range(256).group(64);
        EXPECT_THAT(refusalOf(job.args(reduce(count, Operator::Sum), reduce(list, Operator::Sum))),
                    HasSubstr(cases[k].second))
            << cases[k].first;
    }
    gridOfThree().submit(Job(program.kernel("k0")).range(6).args(inOut(count), inOut(list)));
    EXPECT_THAT(list.read(), testing::IsSupersetOf({1, 3, 5}));
}

TEST(ReductionObjects, ThatAreListsFailTheCheckWithoutInference) {
    const Grid grid = Grid::open(Options(threeWorkers().options()).set("inference", "off"));
    const Program program =
        programOfBodies("global int* count, global int* list", {{"list[atomic_inc(count)] = i;", ""}});
    const Buffer<int> count(1);
    const Buffer<int> list(64);
    Job job =
        Job(program.kernel("k0")).range(64).group(4).args(reduce(count, Operator::Sum), reduce(list, Operator::Sum));
    EXPECT_ERROR(job.check(grid), CheckError, "when the parts' copies are combined");
}

TEST(Summaries, OfFormat3KeepOpening) {
    const access::Summary summary =
        access::decoded(readFile(JCL_SOURCE_DIR "/tests/compiler/fixtures/version3.summary"))
            .value_or(access::Summary());
    EXPECT_THAT(summary.kernels.at(0).tables, testing::ElementsAre("\1\2"));
    EXPECT_EQ(summary.kernels.at(0).accesses.at(0).combiner, protocol::Combiner::Add);
    EXPECT_EQ(summary.kernels.at(0).accesses.at(1).ticket, summary.kernels.at(0).accesses.at(0).ticket);
}

TEST(Summaries, OfFormat2KeepOpening) {
    const auto summary = access::decoded(readFile(JCL_SOURCE_DIR "/tests/compiler/fixtures/version2.summary"));
    ASSERT_TRUE(summary);
    EXPECT_EQ(summary.value_or(access::Summary()).kernels.at(0).parameters.at(1).name, "count");
    EXPECT_EQ(summary.value_or(access::Summary()).resultUses.at(0).parameter, 1);
}

} // namespace
} // namespace jcl::test
