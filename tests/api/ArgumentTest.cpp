#include <tests/api/LocalGrid.h>

#include <array>

namespace jcl::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Arguments : public LocalGrid {
protected:
    struct Pair {
        float first;
        std::int32_t second;
    };

    [[nodiscard]] Job mixed() const {
        return Job(_program.kernel("mixed"))
            .range(2)
            .group(1)
            .args(3, 0.5F, std::array{1.F, 2.F, 3.F, 4.F}, Pair{0.25F, 10}, local<float>(1), Buffer<float>{100, 200},
                  overwrite(result, slice()));
    }
    [[nodiscard]] Job copy(const Argument& from, const Argument& to) const {
        return Job(basics.kernel("copy")).range(8).args(from, to);
    }

    const Buffer<float> result = Buffer<float>(2);
    const Buffer<int> eight = Buffer<int>(8);

private:
    const Program _program = Program::fromSource(R"(
        typedef float real;
        typedef struct { float first; int second; } Pair;
        kernel void mixed(uchar small, real half_, float4 four, Pair pair, local float* scratch, constant real* table,
                          global float* const restrict result) {
            scratch[0] = table[get_global_id(0)];
            result[get_global_id(0)] = scratch[0] + small + half_ + four.w + pair.first + pair.second;
        })");
};

TEST_F(Arguments, OfEveryKindArriveOnEveryDevice) {
    grid.submit(mixed().balance(even()));
    EXPECT_THAT(result.read(), ElementsAre(117.75F, 217.75F));
    grid.submit(mixed().arg(0, literal("255")).arg(1, literal("1e1")).arg(2, literal("1e-60, 0, 0, -4")));
    EXPECT_THAT(result.read(), ElementsAre(371.25F, 471.25F));
}

TEST_F(Arguments, OfTheWrongTypeAreNamed) {
    const std::vector<std::tuple<std::size_t, Argument, std::string>> cases{
        {0, 256, "argument 0 (uchar small): the type uchar cannot hold '256'"},
        {0, -1, "cannot hold '-1'"},
        {0, literal("1.5"), "cannot hold '1.5'"},
        {0, 1.F, "a value of type float"},
        {1, 0.5, "argument 1 (real half_): it was given a value of type double"},
        {1, DeviceType::Cpu, "a value of type uchar"},
        {1, literal("1e99"), "cannot hold"},
        {1, result, "it takes a value, but was given a buffer"},
        {2, 1.F, "argument 2"},
        {2, literal("1,2"), "it takes 4 numbers"},
        {3, std::array{1, 2, 3}, "argument 3 (Pair pair): it takes 8 bytes, but was given 12"},
        {4, 4, "it takes local memory"},
        {5, eight, "a buffer of float, but was given one of int"},
        {5, out(Buffer<float>(2)), "constant memory cannot be written"},
        {6, local<float>(2), "it takes a buffer"},
        {7, 1, "it takes 7 arguments"}};
    for (const auto& wrong : cases)
        EXPECT_ERROR(grid.submit(mixed().arg(std::get<0>(wrong), std::get<1>(wrong))), ArgumentError,
                     std::get<2>(wrong));
    EXPECT_ERROR(grid.submit(mixed().args(1)), ArgumentError, "argument 1 (real half_) is missing");
    EXPECT_ERROR(grid.submit(mixed().args().arg(6, result)), ArgumentError,
                 "argument 0 (uchar small): it has not been set");
}

TEST_F(Arguments, MayNotReachOutsideTheirBuffers) {
    const Buffer<int> seven(7);
    EXPECT_ERROR(grid.submit(copy(in(seven, slice()), eight)), ArgumentError,
                 "element 8, past the end of a buffer of 7");
    EXPECT_ERROR(grid.submit(copy(in(eight, slice().offset(-1)), seven)), ArgumentError, "before the buffer");
    EXPECT_ERROR(grid.submit(copy(in(eight, slice(SIZE_MAX)), seven)), ArgumentError, "too large");
    EXPECT_ERROR(grid.submit(copy(in(eight, perGroup()), seven)), ArgumentError, "needs the job to have a group");
    EXPECT_ERROR(grid.submit(copy(in(Buffer<int>(4), slice()), eight).group(4)), ArgumentError, "past the end");
    std::vector<int> two(2);
    EXPECT_ERROR(eight.read(two, 7), ArgumentError, "past the end");
    EXPECT_ERROR(Buffer<int>(SIZE_MAX), ArgumentError, "cannot have");
}

TEST_F(Arguments, AreSlicedInTheBuffersOwnElements) {
    static_assert(!std::is_constructible_v<Argument, std::span<float>>);
    const Job job =
        Job(Program::fromSource("kernel void k(global int4* v) { v[get_global_id(0)] = 1; }").kernel("k")).range(2);
    EXPECT_ERROR(grid.submit(Job(job).args(out(eight, slice()))), ArgumentError, "one int4 takes 4 of them");
    grid.submit(Job(job).args(out(eight, slice(4))).balance(even()));
    EXPECT_THAT(eight.read(), testing::Each(1));
}

TEST_F(Arguments, MayRunPastTheEndInTheLastGroupOrWithClip) {
    const Kernel guarded =
        Program::fromSource("kernel void k(global int* d) { if (get_global_id(0) < 5) ++d[get_global_id(0)]; }")
            .kernel("k");
    const Buffer<int> five(counting(5));
    grid.submit(Job(guarded).range(8).group(4).args(inOut(five, slice())).balance(even()));
    grid.submit(Job(guarded).range(64).group(4).args(inOut(five, slice().clip())).balance(even()));
    EXPECT_EQ(five.read(), counting(5, 2));
}

TEST_F(Arguments, MayShareABufferOnlyWherePartsDoNotCollide) {
    const Buffer<int> data(counting(20));
    for (const Pattern& pattern : {whole(), slice().halo(1), slice().offset(1), slice(2)})
        EXPECT_ERROR(grid.submit(copy(in(data, pattern), out(data, slice())).on(pocl)), ArgumentError,
                     "overlap in one buffer");
    EXPECT_ERROR(grid.submit(copy(in(eight), out(data, slice().halo(1)))), ArgumentError, "its slices overlap");

    const Kernel shift =
        Program::fromSource(
            "kernel void k(global int* a, global int* b) { b[get_global_id(0) + 10] = a[get_global_id(0)]; }")
            .kernel("k");
    grid.submit(Job(shift).range(10).args(in(data, slice()), out(data, slice().offset(10))).balance(even()));
    grid.submit(copy(in(data, slice()), out(data, slice())).balance(even()));
    std::vector<int> upper(10);
    data.read(upper, 10);
    EXPECT_EQ(upper, counting(10));
}

TEST_F(Arguments, ThatBorrowConstMemoryAreOnlyRead) {
    const std::vector<int> memory = counting(8);
    auto fixed = Buffer<int>::borrow(memory);
    grid.submit(copy(in(fixed, slice()), out(eight, slice())).balance(even()));
    EXPECT_EQ(eight.read(), memory);
    EXPECT_ERROR(grid.submit(add(1, fixed)), ArgumentError, "const memory");
    EXPECT_ERROR(fixed.write(memory), ArgumentError, "const memory");
}

TEST_F(Arguments, NeedARangeThatMakesSense) {
    EXPECT_ERROR(grid.submit(Job(basics.kernel("add")).args(1, eight)), ArgumentError, "no range");
    EXPECT_ERROR(grid.submit(add(1, eight).group(3)), ArgumentError, "the group 3 does not divide the range 8");
    EXPECT_ERROR(grid.submit(add(1, eight).group(0)), ArgumentError, "does not divide");
    EXPECT_ERROR(grid.submit(add(1, eight).offset(1, 1)), ArgumentError, "the offset has 2");
    EXPECT_ERROR(grid.submit(add(1, eight).range(SIZE_MAX, 2)), ArgumentError, "too large");
}

TEST_F(Arguments, ThatOneDeviceCannotTakeLeaveItOut) {
    const Report report =
        grid.submit(mixed().arg(4, localBytes(oclgrind.localMemoryBytes() + 4)).balance(even())).get();
    EXPECT_THAT(report.devices()[1].leftOut(), HasSubstr("local memory"));
    EXPECT_THAT(result.read(), ElementsAre(117.75F, 217.75F));
    EXPECT_ERROR(grid.submit(mixed().arg(4, localBytes(1 << 30))).get(), DeviceError,
                 oclgrind.name() + " on " + oclgrind.host());
}

} // namespace
} // namespace jcl::test
