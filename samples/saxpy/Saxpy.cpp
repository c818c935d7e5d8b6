// y = a * x + y, on the program's own memory. The smallest job: each work-item touches one element of each buffer.

#include "../common/Sample.h"

#include <jcl/jcl.h>

namespace {

void saxpy(const sample::Arguments& arguments) {
    const std::size_t count = sample::number(arguments, 0, 10'000'000, std::size_t{1} << 34);
    const float a = 2.0f;
    const std::vector<float> xs = sample::randomValues(count, -1, 1, 1);
    const std::vector<float> before = sample::randomValues(count, -1, 1, 2);
    std::vector<float> ys = before;

    const jcl::Grid grid = jcl::Grid::open();
    const jcl::Program program = jcl::Program::fromFile(KERNEL_FILE);
    const auto x = jcl::Buffer<float>::borrow(xs);
    const auto y = jcl::Buffer<float>::borrow(ys);
    const jcl::Job job =
        jcl::Job(program.kernel("saxpy")).range(count).args(a, jcl::in(x, jcl::slice()), jcl::inOut(y, jcl::slice()));
    sample::printShares(grid.submit(job).get());
    y.sync(); // Only now does `ys` hold the results.

    for (std::size_t i = 0; i < count; ++i)
        sample::check("y", i, ys[i], a * xs[i] + before[i], 1e-6);
    std::printf("All %zu elements are right.\n", count);
}

} // namespace

int main(int argc, char** argv) {
    return sample::run(argc, argv, "sample-saxpy [COUNT]", 1, saxpy);
}
