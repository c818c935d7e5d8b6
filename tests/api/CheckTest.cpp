#include <tests/api/LocalGrid.h>

namespace jcl::test {
namespace {

using testing::HasSubstr;

class Checks : public LocalGrid {
protected:
    [[nodiscard]] Job job(const std::string& kernel, const Argument& from, const Argument& to) const {
        return Job(_program.kernel(kernel)).range(size).group(16).args(from, to).on(pocl);
    }

    void expectFinds(const Job& wrong, std::size_t argument, std::size_t element, const std::string& cause) const {
        try {
            wrong.check(grid);
            ADD_FAILURE() << "nothing was found: " << cause;
        } catch (const CheckError& error) {
            EXPECT_EQ(error.argument(), argument) << error.what();
            EXPECT_EQ(error.element(), element) << error.what();
            EXPECT_THAT(error.what(), HasSubstr(cause));
        }
    }

    static constexpr std::size_t size = 256;
    const Buffer<int> source{counting(size, 5)};
    const Buffer<int> target{counting(size, 9)};

private:
    const Program _program = Program::fromSource(R"(
        #define I get_global_id(0)
        kernel void ahead(global const int* from, global int* to) { to[I] = from[(I + 2) % get_global_size(0)]; }
        kernel void most(global const int* from, global int* to) { if (I != 77) to[I] = from[I]; }
        kernel void first(global const int* from, global int* to) { if (I < 256) to[I] = from[I]; }
        kernel void adds(global const int* from, global int* to) { to[I] += from[I]; }
        kernel void back(global int* from, global int* to) { to[I] = 1; if (I == 30) from[I] = 0; }
        kernel void twice(global const int* from, global int* to) { to[I] = 7; to[min(I + 16, 255UL)] = 7; }
        kernel void threes(global const int* from, global float3* to) { to[I].x = to[I].y = to[I].z = from[I]; }
        kernel void floats(global const float* from, global float* to) { to[I] = 0 * from[I > 0 ? I - 1 : 0]; })");
};

TEST_F(Checks, PassRightDeclarationsAndChangeNothing) {
    for (const Device& device : grid.devices())
        job("ahead", in(source, slice().halo(0, 2).wrap()), overwrite(target, slice())).on(device).check(grid);
    job("most", in(source), out(target, slice())).check(grid);
    job("adds", in(source, slice()), inOut(target, slice())).check();
    job("back", source, target).check();
    job("threes", in(source), overwrite(Buffer<float>(4 * size), slice(4))).check();
    EXPECT_EQ(source.read(), counting(size, 5));
    EXPECT_EQ(target.read(), counting(size, 9));
}

TEST_F(Checks, FindAHaloThatIsTooSmall) {
    expectFinds(job("ahead", in(source, slice().halo(1).wrap()), out(target, slice())), 1, 15,
                "is 22 unsplit, and 0 split");
    expectFinds(job("ahead", in(source, slice().halo(2)), out(target, slice())), 1, 254, "a halo may be too small");
    const Buffer<float> zeros(size);
    expectFinds(job("floats", in(zeros, slice()), out(Buffer<float>(size), slice())), 1, 16, "argument 1 (float* to)");
    expectFinds(job("floats", in(zeros, slice()), overwrite(Buffer<float>(size), slice())), 1, 16, "a halo may be");
}

TEST_F(Checks, FindAFalseOverwrite) {
    expectFinds(job("most", in(source, slice()), overwrite(target, slice())), 1, 77, "leaves it alone");
    expectFinds(job("most", in(source), overwrite(target)), 1, 77, "leaves it alone");
    expectFinds(job("adds", in(source, slice()), overwrite(target, slice())), 1, 0, "read before it is written");
}

TEST_F(Checks, FindAWriteThatIsNotDeclared) {
    expectFinds(job("back", in(source), out(target, slice())), 0, 30, "no declaration says so");
    expectFinds(job("twice", in(source), overwrite(target, slice())), 1, 16,
                "a part of the job that does not declare it");
}

TEST_F(Checks, DoNotNeedWhatIsOverwrittenToBeSound) {
    EXPECT_THROW(grid.submit(job("first", in(source), target).range(1 << 20).group(1 << 20)).get(), DeviceError);
    job("ahead", in(source), overwrite(target, slice())).check();
    EXPECT_THROW(job("ahead", in(source), out(target, slice())).check(), SpoiledError);
}

TEST_F(Checks, LeaveBuffersFreeForAnyGrid) {
    const Buffer<int> data(counting(8));
    add(1, data).check();
    grid.submit(add(1, data));
    EXPECT_EQ(data.read(), counting(8, 1));
}

} // namespace
} // namespace jcl::test
