// Solves a sparse system by conjugate gradients. Each device holds only its rows of the matrix, and the scalars stay
// on the devices, so the program waits only to look at the residual now and then.

#include "../common/Sample.h"

#include <jcl/jcl.h>

#include <algorithm>

namespace {

constexpr std::size_t groupSize = 64;
constexpr double tolerance = 1e-10;

/// In CSR form: row i has the entries from starts[i] to starts[i + 1].
struct Matrix {
    std::vector<int> starts{0};
    std::vector<int> columns;
    std::vector<double> values;
};

/// Poisson's equation on a square of side x side cells.
Matrix poisson(int side) {
    Matrix a;
    for (int i = 0; i < side * side; ++i) {
        const auto add = [&](bool inside, int column, double value) {
            if (inside) {
                a.columns.push_back(column);
                a.values.push_back(value);
            }
        };
        add(i / side > 0, i - side, -1);
        add(i % side > 0, i - 1, -1);
        add(true, i, 4);
        add(i % side < side - 1, i + 1, -1);
        add(i / side < side - 1, i + side, -1);
        a.starts.push_back(static_cast<int>(a.columns.size()));
    }
    return a;
}

std::vector<double> solve(const jcl::Grid& grid, const Matrix& a, const std::vector<double>& b) {
    using jcl::in, jcl::inOut, jcl::overwrite;
    const std::size_t n = b.size();
    const std::size_t groups = sample::roundUp(n, groupSize) / groupSize;
    const jcl::Buffer<int> starts(a.starts), columns(a.columns);
    const jcl::Buffer<double> values(a.values), x(n), r(b), p(n), q(n), sums(groups), scalars(4), residual(1);

    // The range is padded, and the ids past the last row touch nothing.
    const jcl::Pattern entries = jcl::ranges([&](jcl::Range rows) {
        const auto startOf = [&](std::size_t row) { return static_cast<std::size_t>(a.starts[std::min(row, n)]); };
        return std::vector{jcl::Range{startOf(rows.begin), startOf(rows.end)}};
    });
    const jcl::Pattern own = jcl::slice();
    const jcl::Argument groupSums = overwrite(sums, jcl::perGroup());
    const jcl::Program program = jcl::Program::fromFile(KERNEL_FILE);
    const auto job = [&](const char* kernel, std::size_t groupCount, const auto&... arguments) {
        return jcl::Job(program.kernel(kernel)).range(groupCount * groupSize).group(groupSize).args(arguments..., n);
    };
    const std::vector<jcl::Job> round{
        job("multiply", groups, in(starts, own.halo(0, 1)), in(columns, entries), in(values, entries), in(p),
            overwrite(q, own), groupSums),
        job("stepLength", 1, in(sums), inOut(scalars)),
        job("advance", groups, in(scalars), in(p, own), in(q, own), inOut(x, own), inOut(r, own), groupSums),
        job("turn", 1, in(sums), inOut(scalars), overwrite(residual)),
        job("redirect", groups, in(scalars), in(r, own), inOut(p, own))};

    jcl::copy(r, p);
    grid.submit(job("square", groups, in(r, own), groupSums));
    grid.submit(job("begin", 1, in(sums), jcl::out(scalars)));
    for (std::size_t rounds = 1; rounds <= n + 10; ++rounds) {
        for (const jcl::Job& step : round)
            grid.submit(step);
        if (rounds % 10 == 0 && residual.read()[0] < tolerance) {
            std::printf("Converged in %zu rounds.\n", rounds);
            return x.read();
        }
    }
    throw std::runtime_error("the residual is still " + std::to_string(residual.read()[0]));
}

void cg(const sample::Arguments& arguments) {
    const std::size_t side = sample::number(arguments, 0, 300, 10'000);
    const Matrix a = poisson(static_cast<int>(side));
    const std::vector<float> random = sample::randomValues(side * side, -1, 1, 1);
    const std::vector<double> b(random.begin(), random.end());

    const jcl::Grid grid = jcl::Grid::open();
    const std::vector<double> x = solve(grid, a, b);
    sample::printShares(grid.report());

    for (std::size_t i = 0; i < b.size(); ++i) {
        double row = 0;
        for (int k = a.starts[i]; k < a.starts[i + 1]; ++k)
            row += a.values[k] * x[a.columns[k]];
        sample::check("Ax", i, row, b[i], 1e-6);
    }
    std::printf("All %zu equations hold.\n", b.size());
}

} // namespace

int main(int argc, char** argv) {
    return sample::run(argc, argv, "sample-cg [SIDE]", 1, cg);
}
