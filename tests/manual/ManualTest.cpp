// Runs the code in the manual, among the names that it takes for given.

#include <jcl/Archive.h>
#include <jcl/jcl.h>
#include <tests/support/RunCommand.h>
#include <tests/support/TempFolder.h>

#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/binary_oarchive.hpp>
#include <gmock/gmock.h>

#include <sstream>

namespace {

using testing::ElementsAre;

class Manual : public testing::Test {
protected:
    Manual() { std::filesystem::current_path(JCL_SOURCE_DIR "/samples/saxpy"); }

    static jcl::Job jobOf(const std::string& text, std::size_t items) {
        return jcl::Job(jcl::Program::fromSource("#define i get_global_id(0)\nkernel void k" + text).kernel("k"))
            .range(items);
    }

    const jcl::Grid grid = jcl::Grid::open();
};

TEST_F(Manual, TheWholeProgramsRun) {
    EXPECT_EQ(jcl::test::runCommand({JCL_BIN_DIR "/manual_readme"}).out, "1 4 9 16\n");
    EXPECT_EQ(jcl::test::runCommand({JCL_BIN_DIR "/manual_loop"}).out, "1 2 10\n");
}

TEST_F(Manual, AJobRunsAndGoesThroughAnArchive) {
    const std::vector<float> xs{1, 2};
    const std::vector<float> ys{10, 20};
#include <api-1.inc>
    EXPECT_THAT(result, ElementsAre(12, 24));
    {
        std::stringstream out;
        std::stringstream& in = out;
        jcl::Job first = job;
        jcl::Job second = job;
#include <api-6.inc>
        EXPECT_THAT(result, ElementsAre(14, 28));
    }
}

TEST_F(Manual, RangesFollowAFunction) {
    const std::vector<std::size_t> rowStart{0, 1, 3};
#include <api-2.inc>
    const jcl::Buffer<int> values(3);
    grid.submit(jobOf("(global int* x) { x[2 * i] = 7; }", 2).args(jcl::inOut(values, rows)));
    EXPECT_THAT(values.read(), ElementsAre(7, 0, 7));
}

TEST_F(Manual, StepsIterate) {
    const int steps = 4;
    const std::size_t width = 1;
    jcl::Buffer<int> now(2);
    jcl::Buffer<int> next(2);
    jcl::Job heat = jobOf("(global const int* a, global int* b, int step) { b[i] = a[i] + step; }", 2);
#include <api-3.inc>
    EXPECT_THAT(now.read(), ElementsAre(6, 6));
}

TEST_F(Manual, ATeamAddsUp) {
    const std::vector inputs{jcl::Buffer<int>(std::vector{5})};
    const std::vector bins{jcl::Buffer<int>(1)};
    jcl::Job count = jobOf("(global const int* x, global int* bins) { *bins += *x; }", 1);
#include <api-4.inc>
    EXPECT_THAT(bins[0].read(), ElementsAre(5));
}

TEST_F(Manual, FilesAreMapped) {
    const jcl::test::TempFolder folder;
    std::filesystem::current_path(folder.path());
    jcl::Buffer<float>::map("field.npy", 2).write({1, 2});
    jcl::Job smooth = jobOf("(global const float* a, global float* b) { b[i] = a[i] / 2; }", 2);
#include <api-5.inc>
    EXPECT_THAT(jcl::Buffer<float>::map("result.npy").read(), ElementsAre(0.5F, 1));
}

TEST_F(Manual, AReductionCounts) {
    const jcl::Program program = jcl::Program::fromSource(jcl::test::readFile(BLOCKS "/reductions-1.inc"));
    const jcl::Buffer<float> values(std::vector{0.5F, 0.5F, 0.25F});
#include <reductions-2.inc>
    EXPECT_EQ(counts[128], 2);
    EXPECT_THAT(total.read(), ElementsAre(1.25F));
}

TEST_F(Manual, AKernelReduces) {
    const std::string block = jcl::test::readFile(BLOCKS "/reductions-3.inc");
    const jcl::Program program = jcl::Program::fromSource(block.substr(2, block.find('\n') - 2)); // its comment
    const std::size_t n = 3;
    const jcl::Buffer<std::uint8_t> pixels(std::vector<std::uint8_t>{1, 1, 0});
    const jcl::Buffer<std::uint32_t> bins(2);
    const jcl::Job job =
#include <reductions-3.inc>
        grid.submit(job);
    EXPECT_THAT(bins.read(), ElementsAre(1, 2));
}

} // namespace
