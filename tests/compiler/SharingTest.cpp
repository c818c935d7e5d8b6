// Kernels whose parts write the same buffers: merged, combined and appended, or left whole.

#include <tests/compiler/Workers.h>
#include <tests/support/RunCommand.h>
#include <tests/support/TempFolder.h>

#include <Poco/JSON/Parser.h>
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>
#include <numeric>
#include <set>

namespace jcl::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

/// The body may use `i`, the global id.
Job evenJobOf(const std::string& parameters, const std::string& body, std::size_t items) {
    const std::string text = fmt::format("kernel void k({}) {{ int i = get_global_id(0);\n{} }}", parameters, body);
    return Job(Program::fromSource(text).kernel("k")).range(items).balance(even());
}

Report runSplit(const Job& job) {
    Report report = gridOfThree().submit(job).get();
    EXPECT_EQ(devicesUsedIn(report), 3);
    return report;
}

template <class T> std::vector<T> ascending(std::size_t count) {
    std::vector<T> values(count);
    std::iota(values.begin(), values.end(), 0);
    return values;
}

constexpr const char* swapLoop =
    "uint old; do old = *p; while (atomic_cmpxchg(p, old, as_uint(as_float(old) + x)) != old);";

TEST(Sharing, IsChosenByWhatTheKernelDoes) {
    const std::string talks = "through which work-groups may talk";
    const std::string waits = "so it may wait for them";
    const std::string noList = "not as the equal entries of one list";
    const std::string floats = "volatile global uint* p = (global uint*)a + t[i]; float x = i; ";
    const std::vector<std::pair<std::string, std::string>> cases{
        {"a[t[i]] = a[i];", "a: inOut, merged"},
        {"atomic_xchg(a, i);", "a: out, merged"},
        {"a[t[i]] = 1; ((global char*)a)[t[i]] = 1;", "no common width"},
        {"*(global int*)((global char*)a + 2 + 4 * t[i]) = 1;", "no common width"},
        {"while (!((volatile global int*)a)[t[i]]) {} a[i] = 1;", waits},
        {"b[i] = a[i + 1]; mem_fence(CLK_GLOBAL_MEM_FENCE); a[i] = 1;", waits},
        {"while (!a[t[i]]) barrier(CLK_GLOBAL_MEM_FENCE); a[i] = 1;", waits},
        {"b[i] = a[i + 1]; mem_fence(CLK_LOCAL_MEM_FENCE); a[i] = 1;", "a: inOut, merged"},
        {"((volatile global int*)a)[i] += 1;", "a: inOut, 4 bytes"},
        {"b[i] = atomic_inc(a + i);", "a: inOut, 4 bytes"},
        {"atomic_inc(a); atomic_sub(a + t[i], 2);", "a: inOut, combined"},
        {"atomic_min(a, i); atomic_max(a, i);", "in another way"},
        {"atomic_inc(a); b[i] = *a;", "in another way"},
        {"b[i] = atomic_inc(a);", talks},
        {"if (atomic_inc(a) == n) *b = 1;", talks},
        {"while (atomic_cmpxchg(a, 0, 1)) {} ++*b; atomic_xchg(a, 0);", talks},
        {floats + swapLoop, "a: inOut, combined"},
        {floats + "union { uint u; float f; } now, old, sum; now.f = *(global float*)p; "
                  "do { old.f = now.f; sum.f = old.f + x * x; now.u = atomic_cmpxchg(p, old.u, sum.u); } "
                  "while (now.u != old.u);",
         "a: inOut, combined"},
        {floats + "global float* f = (global float*)p; while ((x = atomic_xchg(f, atomic_xchg(f, 0.0f) + x)) != 0) {}",
         "a: inOut, combined"},
        {floats + "global float* f = (global float*)p; float sum = atomic_xchg(f, 0.0f) + x; "
                  "while ((x = atomic_xchg(f, sum)) != 0) sum = atomic_xchg(f, 0.0f) + x;",
         "a: inOut, combined"},
        {floats + swapLoop + "b[i] = old;", talks},
        {floats + "uint old; do old = *p; while (atomic_cmpxchg(p, old, as_uint(as_float(old) * x)) != old);", talks},
        {floats +
             "uint old; do { old = *p; ++b[i]; } while (atomic_cmpxchg(p, old, as_uint(as_float(old) + x)) != old);",
         talks},
        {floats +
             "uint old; do old = *p; while (atomic_cmpxchg(p, old, as_uint(as_float(old) + as_float(old))) != old);",
         talks},
        {"int k = atomic_inc(a); if (k < n) b[k] = i;", "b: out, appended"},
        {"for (int j = 0; j < t[i]; ++j) { int k = atomic_add(a, 1); if (k < n) for (int c = 0; c < 3; ++c) b[3 * k + "
         "c] = j; }",
         "b: out, appended"},
        {"int k = atomic_inc(a); if (k < n) b[k] = k;", talks},
        {"int k = atomic_inc(a); if (k < n) b[k] = i; else t[0] = 1;", talks},
        {"int k = atomic_inc(a); int kept = 0; if (k < n) { b[k] = i; kept = 1; } t[i] = kept;", talks},
        {"int k = atomic_inc(a); if (k < n && t[i]) b[k] = i;", noList},
        {"int k = atomic_inc(a); if (k < i) b[k] = i;", noList},
        {"int k = atomic_inc(a); b[3 * k] = i; b[3 * k + 2] = -i;", "b: out, appended"},
        {"int k = atomic_inc(a); if (k < 100) { b[k] = i; b[100 + k] = -i; }", "b: out, appended"},
        {"int k = atomic_inc(a); if (k < 100) { if (k >= 0) b[k] = i; b[200 + k] = -i; }", noList},
        {"int k = atomic_inc(a); if (k < n) b[k] = b[k + 1] = i;", noList},
        {"int k = atomic_inc(a + t[i]); if (k < n) b[k] = i;", noList},
        {"int k = atomic_inc(a); if (k < n) b[k] = i; if (t[i]) atomic_inc(a);", noList},
    };
    std::string text;
    for (std::size_t k = 0; k < cases.size(); ++k)
        text += fmt::format(
            "kernel void k{}(global int* a, global int* b, global int* t, int n) {{ int i = get_global_id(0); {} }}\n",
            k, cases[k].first);
    const TempFolder folder;
    const CommandResult result = runCommand({JCL_BIN_DIR "/jclc", "--explain", folder.write("k.cl", text)});
    ASSERT_EQ(result.status, 0) << result.err;
    for (std::size_t k = 0; k < cases.size(); ++k) {
        const std::size_t begin = result.out.find(fmt::format("k{} ", k));
        EXPECT_THAT(result.out.substr(begin, result.out.find("\n\n", begin) - begin), HasSubstr(cases[k].second))
            << cases[k].first;
    }
}

TEST(Merging, KeepsNeighbouringCharsAndWhatNoPartWrites) {
    constexpr std::size_t items = 300'000; // several blocks
    std::vector<int> places(items);
    std::vector<std::uint8_t> expected((3 * items) + 1, 200);
    for (std::size_t i = 0; i < items; ++i) {
        places[i] = static_cast<int>(i * 7919 % items * 3 / 2);
        expected[places[i]] = i % 100;
    }
    const Buffer<std::uint8_t> out(std::vector<std::uint8_t>(expected.size(), 200));
    runSplit(evenJobOf("global int* places, global uchar* out", "out[places[i]] = i % 100;", items)
                 .args(Buffer<int>(places), out));
    EXPECT_EQ(out.read(), expected);
}

TEST(Merging, LeavesOnePartsValueWhereTheyRace) {
    const Buffer<std::uint32_t> out(4);
    runSplit(
        evenJobOf("global uint4* out", "*out = (uint4)(i / 64 == 0, i / 64 == 1, 256 << i / 64, 0);", 192).args(out));
    EXPECT_THAT(out.read(),
                testing::AnyOf(ElementsAre(1, 0, 256, 0), ElementsAre(0, 1, 512, 0), ElementsAre(0, 0, 1024, 0)));
}

TEST(Merging, KeepsTheLanesOfOneVectorThatDifferentPartsWrite) {
    for (const char* type : {"int3", "int4"}) {
        const Buffer<int> out(4 * 64);
        runSplit(evenJobOf(fmt::format("global {}* v", type),
                           "if (i < 64) v[i].x = 1; else if (i < 128) v[i - 64].y += 2; else v[i - 128].z = 3;", 192)
                     .args(out));
        const std::vector<int> found = out.read();
        for (std::size_t i = 0; i < found.size(); i += 4)
            EXPECT_THAT(std::span(found).subspan(i, 3), ElementsAre(1, 2, 3)) << type;
    }
    const Buffer<int> out(4 * 64);
    runSplit(evenJobOf("global int4* v",
                       "if (i < 64) v[i].lo = (int2)(1); else if (i >= 128) v[i - 128].hi = (int2)(1);", 192)
                 .args(out));
    EXPECT_THAT(out.read(), Each(1));
}

TEST(Merging, MovesLittleIfThePartsTurnOutToWriteApart) {
    constexpr std::size_t items = 3 << 18;
    const Buffer<int> places(ascending<int>(items));
    const Buffer<int> out(items);
    const Report report =
        runSplit(evenJobOf("global int* places, global int* out", "out[places[i]] = i;", items).args(places, out));
    EXPECT_LE(bytesMovedIn(report), items * sizeof(int) * 11 / 10); // `places` alone
    EXPECT_EQ(out.read(), ascending<int>(items));
}

TEST(Merging, RunsWholeWhereACopyDoesNotFit) {
    launch::LocalCluster cluster;
    while (cluster.workers().size() < 2)
        cluster.add({.arguments = {"--memory", "3M"}});
    const Grid grid = Grid::open(cluster.options());
    Job job = evenJobOf("global int* at, global int* out", "out[at[i]] = 1;", 512);
    for (const auto& [size, devices] : {std::pair(1 << 18, 2), {1 << 19, 1}}) {
        const Buffer<int> out(size);
        EXPECT_EQ(devicesUsedIn(grid.submit(job.args(Buffer<int>(ascending<int>(512)), out)).get()), devices);
        EXPECT_EQ(std::ranges::count(out.read(), 1), 512);
    }
}

TEST(Combining, CountsTheOldContentsOnce) {
    const std::vector<std::tuple<std::string, int, int>> cases{
        {"atomic_add(a + i % 2, i)", 50 + 9120, 50 + 9216},
        {"atomic_dec(a)", 50 - 192, 50},
        {"atomic_min(a + i % 2, i % 2 ? i - 9 : i + 60)", 50, -8},
        {"atomic_max(a + i % 2, i % 2 ? -i : i)", 190, 50},
        {"atomic_min((global uint*)a + i % 2, i - 2)", 0, 1},
        {"atomic_max((global uint*)a, i - 1)", -1, 50},
        {"atomic_and(a, i == 100 ? 3 : -1)", 2, 50},
        {"atomic_or(a, 1 << i / 64)", 55, 50},
        {"atomic_xor(a, i / 191)", 51, 50}};
    for (const auto& [atomic, first, second] : cases) {
        const Buffer<int> both(std::vector{50, 50});
        runSplit(evenJobOf("global int* a", atomic + ";", 192).args(both));
        EXPECT_THAT(both.read(), ElementsAre(first, second)) << atomic;
    }
}

TEST(Combining, SumsFloatsAndDoubles) {
    constexpr std::size_t bins = 100'000;
    const Buffer<float> floats(std::vector<float>(bins, 0.5F));
    const Buffer<double> doubles(std::vector{0.25});
    const std::string text = R"(
        #pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
        for (float x = 2; (x = atomic_xchg(f + i % 100000, atomic_xchg(f + i % 100000, 0.0f) + x)) != 0;) {}
        ulong old;
        do old = *(volatile global ulong*)d;
        while (atom_cmpxchg((global ulong*)d, old, as_ulong(as_double(old) - 1)) != old);
    )";
    const Job job = evenJobOf("global float* f, global double* d", text, 3 * bins).args(floats, doubles);
    runSplit(job);
    runSplit(job);
    EXPECT_THAT(floats.read(), Each(12.5F));
    EXPECT_THAT(doubles.read(), ElementsAre(0.25 - (6 * bins)));
}

/// Every third of 3,000 work-items appends its id and the negative of that, and leaves a third number of its entry
/// alone.
Job appending(const Buffer<int>& count, const Buffer<int>& list, int room) {
    return evenJobOf(
               "global int* count, global int* list, int room",
               "if (i % 3 == 0) { int k = atomic_inc(count + 1); if (k < room) { list[3 * k] = i; list[3 * k + 1] = "
               "-i; } }",
               3000)
        .args(count, list, room);
}

TEST(Lists, AreJoinedBehindTheOldEntriesAndWithinTheirBound) {
    for (const auto& [old, room] : {std::pair(0, 1200), {7, 1200}, {7, 500}, {7, 100}, {900, 800}}) {
        const Buffer<int> count(std::vector{-1, old});
        const Buffer<int> list(ascending<int>(3600));
        runSplit(appending(count, list, room));
        EXPECT_THAT(count.read(), ElementsAre(-1, old + 1000));
        const std::vector<int> found = list.read();
        std::vector<int> expected = ascending<int>(3600);
        std::set<int> ids;
        for (std::size_t k = old; k < std::min<std::size_t>(old + 1000, room); ++k) {
            EXPECT_TRUE(found[3 * k] % 3 == 0 && ids.insert(found[3 * k]).second) << k;
            expected[3 * k] = found[3 * k];
            expected[(3 * k) + 1] = -found[3 * k];
        }
        EXPECT_EQ(found, expected) << old << " of " << room;
    }
}

TEST(Lists, WhoseCounterStartsBelowZeroLoseNoEntry) {
    for (const char* body : {"list[atomic_inc(top) + 1] = i;", "list[atomic_inc((global uint*)top) + 1] = i;"}) {
        const Buffer<int> list(std::vector(960, -1));
        gridOfThree()
            .submit(evenJobOf("global int* top, global int* list", body, 960).args(Buffer<int>{-1}, list))
            .get();
        std::vector<int> found = list.read();
        std::ranges::sort(found);
        EXPECT_EQ(found, ascending<int>(960)) << body;
    }
}

TEST(Sharing, GivesOneDevicesResultUnderEveryPolicy) {
    constexpr int items = 1 << 15;
    Job job = evenJobOf("global int* count, global int* list, global uint* slow",
                        "uint x = i; for (int k = 0; k < 3000; ++k) x = x * x + 1; slow[i * 5 % 32768] += x | 1; "
                        "list[atomic_inc(count)] = i;",
                        items);
    std::optional<std::vector<std::uint32_t>> first;
    for (const Policy& policy : {adaptive(), adaptive(), chunks(), proportional(), roundRobin()}) {
        const Buffer<int> count(1);
        const Buffer<int> list(items);
        const Buffer<std::uint32_t> slow(items);
        gridOfThree().submit(job.args(count, list, slow).balance(policy)).get();
        std::vector<int> all = list.read();
        std::ranges::sort(all);
        EXPECT_EQ(all, ascending<int>(items));
        EXPECT_THAT(count.read(), ElementsAre(items));
        EXPECT_EQ(slow.read(), first ? *first : first.emplace(slow.read()));
    }
}

TEST(Sharing, GivesOneDevicesResultWhenWorkersAreLostOrLeave) {
    for (const int signal : {SIGKILL, SIGTERM}) {
        launch::LocalCluster cluster;
        while (cluster.workers().size() < 3)
            cluster.add();
        const Grid grid = Grid::open(cluster.options());
        constexpr int rounds = 40;
        constexpr int items = 3000;
        const Buffer<int> count(1);
        const Buffer<int> list(rounds * items);
        const Buffer<int> steps(items);
        Job job = evenJobOf("global int* count, global int* list, global int* steps, int first",
                            "list[atomic_inc(count)] = first + i; ++steps[i * 7 % 3000];", items);
        std::vector<Future> futures;
        futures.reserve(rounds);
        for (int round = 0; round < rounds; ++round)
            futures.push_back(grid.submit(job.args(count, list, steps, round * items)));
        EXPECT_EQ(devicesUsedIn(futures[2].get()), 3);
        std::vector<int> seen(items);
        list.read(std::span(seen));
        kill(cluster.workers()[1].pid(), signal);
        for (int round = rounds; round-- > 0;)
            futures[round].wait();
        std::vector<int> all = list.read();
        EXPECT_TRUE(std::ranges::equal(seen, std::span(all).first(items))) << "what was read stays true";
        std::ranges::sort(all);
        EXPECT_EQ(all, ascending<int>(all.size())) << signal;
        EXPECT_THAT(count.read(), ElementsAre(rounds * items));
        EXPECT_THAT(steps.read(), Each(rounds));
    }
}

TEST(Report, SaysHowEachKernelWasSplitOrWhyNot) {
    const TempFolder folder;
    folder.write("k.cl",
                 "kernel void count(global int* in, global int* out) { atomic_inc(out + in[get_global_id(0)]); }\n"
                 "kernel void draw(global int* out, global int* in) { in[get_global_id(0)] = atomic_inc(out); }");
    const std::string job = folder.write("job.json", R"({"version": 1, "program": {"file": "k.cl"},
        "buffers": {"in": {"type": "int32", "shape": [4096]}, "out": {"type": "int32", "shape": [4]}},
        "steps": [{"kernel": "count", "range": [4096], "args": ["in", "out"]},
                  {"kernel": "draw", "range": [4096], "args": ["out", "in"]}]})");
    const auto run = [&](const std::string& flag) {
        return runCommand({std::string(JCL_BIN_DIR "/jcl"), "run", job, flag, "--balance", "even", "--key-file",
                           threeWorkers().keyFile(), "--workers", threeWorkers().options().values().at("workers")});
    };
    EXPECT_THAT(run("--report").err, AllOf(HasSubstr("count: 1 launch, "), HasSubstr("1 split along dimension 0"),
                                           HasSubstr("alone, they would take about "), HasSubstr("bytes, combined: "),
                                           HasSubstr("k.cl:2 uses an atomic on 'out', through")));
    const std::string path = folder.path() / "report.json";
    ASSERT_EQ(run("--report=" + path).status, 0);
    const auto kernels =
        Poco::JSON::Parser().parse(readFile(path)).extract<Poco::JSON::Object::Ptr>()->getArray("kernels");
    ASSERT_EQ(kernels->size(), 2U);
    for (const unsigned i : {0, 1}) {
        const auto kernel = kernels->getObject(i);
        EXPECT_EQ(kernel->getArray("devices")->size(), kernel->getValue<std::string>("name") == "count" ? 3U : 1U);
    }
    EXPECT_THAT(run("--report=yes").err, HasSubstr("a file that ends in .json"));
    EXPECT_THAT(run("--report=/no/such/folder.json").err, HasSubstr("cannot write the report"));
}

} // namespace
} // namespace jcl::test
