// The product of two matrices of any size. Each device gets its own rows of the first and all of the second.

#include "../common/Sample.h"

#include <jcl/jcl.h>

namespace {

constexpr std::size_t tile = 16; // TILE in matmul.cl.

/// `matrix`, stored row by row, times `vector`.
std::vector<double> times(const std::vector<float>& matrix, const std::vector<double>& vector) {
    std::vector<double> product(matrix.size() / vector.size());
    for (std::size_t i = 0; i < matrix.size(); ++i)
        product[i / vector.size()] += matrix[i] * vector[i % vector.size()];
    return product;
}

void matmul(const sample::Arguments& arguments) {
    const std::size_t m = sample::number(arguments, 0, 1000, 100'000);
    const std::size_t n = sample::number(arguments, 1, m, 100'000);
    const std::size_t k = sample::number(arguments, 2, n, 100'000);
    const std::vector<float> as = sample::randomValues(m * k, -1, 1, 1);
    const std::vector<float> bs = sample::randomValues(k * n, -1, 1, 2);

    const jcl::Grid grid = jcl::Grid::open();
    const jcl::Program program = jcl::Program::fromFile(KERNEL_FILE);
    const jcl::Buffer<float> a(as);
    const jcl::Buffer<float> b(bs);
    const jcl::Buffer<float> c(m * n);
    // JCL never pads a range. Padded here, the last work-group's slices may run past the ends of the buffers.
    const jcl::Job job = jcl::Job(program.kernel("matmul"))
                             .range(sample::roundUp(n, 8 * tile) / 8, sample::roundUp(m, tile))
                             .group(tile, tile)
                             .args(jcl::in(a, jcl::slice(k)), jcl::in(b), jcl::overwrite(c, jcl::slice(n)), m, n, k);
    sample::printShares(grid.submit(job).get());

    // Freivalds' check: c v = a (b v) for a random v tests every element, without computing the product again.
    const std::vector<float> weights = sample::randomValues(n, 1, 2, 3);
    const std::vector<double> v(weights.begin(), weights.end());
    const std::vector<double> actual = times(c.read(), v);
    const std::vector<double> expected = times(as, times(bs, v));
    const double rounding = 1e-6 * static_cast<double>(k) * std::sqrt(static_cast<double>(n));
    for (std::size_t i = 0; i < m; ++i)
        sample::check("(c v)", i, actual[i], expected[i], rounding);
    std::printf("All %zu rows are right.\n", m);
}

} // namespace

int main(int argc, char** argv) {
    return sample::run(argc, argv, "sample-matmul [M [N [K]]]", 3, matmul);
}
