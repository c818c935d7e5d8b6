#include <tests/api/LocalGrid.h>

#include <thread>

namespace jcl::test {
namespace {

using testing::HasSubstr;

class Programs : public LocalGrid {
protected:
    /// Runs kernel "k", which should write each item's global id. Returns why a device did nothing.
    [[nodiscard]] std::string leftOut(const std::string& source, const std::string& options = "") const {
        constexpr std::size_t items = 64;
        const Buffer<int> ids(items);
        const Job job =
            Job(Program::fromSource(source, options).kernel("k")).range(items).group(8).args(overwrite(ids, slice()));
        const Report report = grid.submit(Job(job).balance(even())).get();
        EXPECT_TRUE(ids.read() == counting(items));
        return report.devices()[0].leftOut() + report.devices()[1].leftOut();
    }

    const TempFolder folder;
};

TEST_F(Programs, ThatDoNotBuildGiveTheUsersFileAndLine) {
    const std::string header = folder.write("parts/bad.h", "// one\nint broken(void) { return nothing; }\n");
    const std::string path =
        folder.write("main.cl", "#include <bad.h>\n\nkernel void k(global int* x) { *x = missing; }\n");
    const Job job = Job(Program::fromFile(path, "-I" + (folder.path() / "parts").string()).kernel("k")).range(1);
    for (const Device& device : grid.devices()) {
        EXPECT_ERROR(grid.submit(Job(job).on(device)), BuildError, header + ":2:");
        EXPECT_ERROR(grid.submit(Job(job).on(device)), BuildError, path + ":3:");
    }
    EXPECT_ERROR(grid.submit(Job(Program::fromFile(path).kernel("k"))), BuildError,
                 path + ":1:10: fatal error: bad.h: No such file");
}

TEST_F(Programs, NameAMissingFileOrKernel) {
    EXPECT_ERROR(Program::fromFile("/none.cl"), FileError, "/none.cl");
    EXPECT_ERROR(grid.submit(Job(basics.kernel("sub"))), ArgumentError, "no kernel 'sub'; it has: add, copy, spin");
}

TEST_F(Programs, SplitThroughHelpersMacrosAndPrototypes) {
    EXPECT_EQ(leftOut(R"(
        #define FIRST (get_group_id(0) * 8)
        #define PARAMETERS global int ids[]
        int first(void);
        kernel void k(PARAMETERS);
        int id(int more) { return first() + more; }
        int first(void) { return FIRST; }
        __attribute__((reqd_work_group_size(8, 1, 1))) kernel void k(PARAMETERS) { ids[get_global_id(0)] = id(get_local_id(0)); })"),
              "");
}

TEST_F(Programs, SplitHoweverTheirKernelsAreSpelled) {
    EXPECT_EQ(leftOut(R"(
        #ifdef __cplusplus
        extern "C" {
        #endif
        #define HELPER(name) int name(void) { return get_group_id(0) * size + get_local_id(0); }
        #define MAKE(name) kernel void name(global int* ids) { local volatile int t[8]; \
                           t[get_local_id(0)] = id(); ids[get_global_id(0)] = t[get_local_id(0)]; }
        HELPER(id)
        #ifdef TUNED
        kernel void k(global int* ids) {}
        #else
        MAKE(NAME)
        #endif)",
                      "-Dsize=8 -Dd=3 -DNAME=k"),
              "");
    EXPECT_EQ(leftOut(R"(
        struct Hidden;
        kernel void inner(global int* ids) { ids[get_global_id(0)] = get_group_id(0) * 8 + get_local_id(0); }
        kernel void unrelated(global struct Hidden* hidden) {}
        kernel void k(global int* ids)
        #ifdef FAST
        {
            #pragma OPENCL FP_CONTRACT OFF
            inner(ids);
        }
        #else
        {}
        #endif)",
                      "-DFAST"),
              "");
}

TEST_F(Programs, ThatCannotBeRewrittenRunUnsplitAndRight) {
    for (int cached = 0; cached < 2; ++cached) {
        EXPECT_THAT(
            leftOut(
                "constant int size = sizeof(get_group_id(0));\n"
                "kernel void k(global int* ids) { ids[get_global_id(0)] = get_group_id(0) * size + get_local_id(0); }"),
            HasSubstr("could not be rewritten for splitting"));
    }
}

TEST_F(Programs, KeepEachGroupsLocalVariablesApart) {
    const Kernel kernel = Program::fromSource(R"(kernel void k(global int* wrong) {
        local volatile int mine[64];
        mine[get_local_id(0)] = get_group_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        wrong[get_global_id(0)] = mine[63 - get_local_id(0)] != get_group_id(0); })")
                              .kernel("k");
    const Buffer<int> wrong(1 << 22);
    grid.submit(Job(kernel).range(wrong.size()).group(64).args(out(wrong, slice())).on(pocl));
    const std::vector<int> flags = wrong.read();
    EXPECT_EQ(std::accumulate(flags.begin(), flags.end(), 0), 0);
}

TEST_F(Programs, SeeLargeIdsInSmallParts) {
    const Kernel kernel = Program::fromSource(R"(kernel void k(global ulong* out) {
        size_t i = get_global_id(0);
        out[i - get_global_offset(0)] = i / 7 + (i > 200000) + (i >> 20) + (ulong)(float)i; })")
                              .kernel("k");
    for (const std::uint64_t first : {3ULL << 20, 5ULL << 32}) {
        const Buffer<std::uint64_t> values(8);
        grid.submit(Job(kernel).range(8).group(4).offset(first).args(out(values)).on(pocl));
        EXPECT_EQ(values.read()[0], (first / 7) + 1 + (first >> 20) + first);
    }
}

TEST_F(Programs, RunInChunksOnTwoGridsAtOnce) {
    const auto run = [this] {
        const Grid own = open();
        const Buffer<int> data(1 << 22);
        for (int i = 0; i < 10; ++i)
            own.submit(add(1, data).on(own.devices()[0]).balance(i % 2 == 0 ? adaptive() : chunks(i << 15)));
        EXPECT_TRUE(data.read() == std::vector(data.size(), 10));
    };
    const std::jthread other(run);
    run();
}

TEST_F(Programs, ThatDevicesReadDifferentlyAreRightOnEach) {
    const Program program = Program::fromSource(R"(kernel void k(global const int* from, global int* to) {
        size_t i = get_global_id(0);
        #ifdef POCL_DEVICE_ADDRESS_BITS
        to[i] = from[i + 32] - 32;
        #else
        to[i] = from[i + 1] - 1;
        #endif
    })");
    const Buffer<int> to(64);
    const Report report =
        grid.submit(Job(program.kernel("k")).range(64).args(Buffer<int>(counting(96)), to).balance(even())).get();
    EXPECT_EQ(to.read(), counting(64));
    EXPECT_EQ(report.devices()[0].leftOut() + report.devices()[1].leftOut(), "");
}

TEST_F(Programs, MeanWhatTheirOptionsAndLinesMeanNatively) {
    EXPECT_EQ(leftOut("#line 100\nkernel void k(global int* ids) { ids[get_global_id(0)] = get_global_id(0) + (600 < "
                      "LIMIT) + __LINE__ - 100; }",
                      "-DLIMIT=\"2\""),
              "");
}

TEST_F(Programs, ThatKeepAVariableBetweenLaunchesAreRefused) {
    const Program program =
        Program::fromSource("\nglobal int calls;\nkernel void k(global int* x) { *x = ++calls; }", "-cl-std=CL2.0");
    EXPECT_ERROR(grid.submit(Job(program.kernel("k"))), BuildError, "<source>:2: error: a variable that outlasts");
}

TEST_F(Programs, ThatOneDeviceCannotBuildLeaveItOut) {
    EXPECT_THAT(leftOut("#ifndef POCL_DEVICE_ADDRESS_BITS\n#error not here\n#endif\n"
                        "kernel void k(global int* ids) { ids[get_global_id(0)] = get_global_id(0); }"),
                HasSubstr("<source>:2:"));
}

} // namespace
} // namespace jcl::test
