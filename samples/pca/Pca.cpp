// Finds the principal components of an array's rows. The rows go to the devices once, for two reductions with a job
// between them. Only the small eigenproblem is solved here.

#include "../analysis/Outputs.h"
#include "../analysis/Table.h"
#include "Components.h"

#include <jcl/jcl.h>

#include <fmt/core.h>

#include <algorithm>

namespace {

using sample::Command, sample::Table;

constexpr std::size_t rowsInBlock = 32;
constexpr std::size_t mostColumns = 8192; // The eigenproblem's time grows with their cube.

/// In the file's units.
struct Moments {
    std::vector<double> mean;
    std::vector<double> covariance;
};

/// The table, laid out as pca.cl says.
jcl::Buffer<float> blocksOf(const Table& table) {
    const std::size_t blockSize = rowsInBlock * table.columns;
    jcl::Buffer<float> blocks(sample::roundUp(table.rows(), rowsInBlock) * table.columns);
    std::vector<float> block;
    for (std::size_t first = 0; first < table.rows(); first += rowsInBlock) {
        block.assign(blockSize, 0);
        for (std::size_t row = 0; row < std::min(rowsInBlock, table.rows() - first); ++row)
            for (std::size_t column = 0; const float value : table.row(first + row))
                block[column++ * rowsInBlock + row] = value;
        blocks.write(block, first * table.columns);
    }
    return blocks;
}

Moments momentsOf(const jcl::Grid& grid, const Command& command, const Table& table) {
    using jcl::in, jcl::inOut, jcl::reduce, jcl::Operator;
    const std::size_t columns = table.columns;
    const auto rows = static_cast<double>(table.rows());
    const auto program = jcl::Program::fromFile(KERNEL_FILE, fmt::format("-DD={} -DROWS={}", columns, rowsInBlock));
    const jcl::Buffer<float> blocks = blocksOf(table), sums(columns), products(columns * (columns / 2 + 1));
    const jcl::Pattern own = jcl::slice(rowsInBlock * columns);
    const std::size_t count = blocks.size() / (rowsInBlock * columns);
    Moments moments{{}, std::vector<double>(columns * columns)};

    grid.submit(command.reduction(program, "sumColumns", count).args(in(blocks, own), reduce(sums, Operator::Sum)))
        .get();
    std::vector<float> mean = sums.read();
    for (std::size_t column = 0; column < columns; ++column) {
        moments.mean.push_back(table.toFile(mean[column] / rows, column));
        mean[column] = static_cast<float>(mean[column] / rows);
    }

    // Subtracting the means' product afterwards would cancel digits.
    grid.submit(jcl::Job(program.kernel("centre"))
                    .range(count)
                    .balance(command.policy())
                    .args(inOut(blocks, own), in(jcl::Buffer<float>(mean)), table.rows()));
    grid.submit(command.reduction(program, "sumProducts", count).args(in(blocks, own), reduce(products, Operator::Sum)))
        .get();
    for (std::size_t pair = 0; const float product : products.read()) {
        const std::size_t a = pair % columns;
        const std::size_t b = (a + pair++ / columns) % columns;
        const double covariance = product / (rows - 1) * table.units[a] * table.units[b];
        if (!std::isfinite(covariance))
            throw std::runtime_error("the covariance of " + command.input() + " is too large for float64");
        moments.covariance[a * columns + b] = moments.covariance[b * columns + a] = covariance;
    }
    return moments;
}

void printVariances(const Table& table, const Moments& moments, const sample::Components& components) {
    double total = 0;
    for (std::size_t column = 0; column < table.columns; ++column)
        total += moments.covariance[column * table.columns + column];
    fmt::print("{} rows of {} columns, with a total variance of {:.7g}\n", table.rows(), table.columns, total);
    for (std::size_t i = 0; i < std::min<std::size_t>(components.variances.size(), 10) && total > 0; ++i)
        fmt::print("  component {}: {:5.1f}%  {:.7g}\n", i, components.variances[i] / total * 100,
                   components.variances[i]);
}

void pca(const Command& command) {
    const std::size_t wanted = command.whole("--keep", 0, 1, mostColumns);
    sample::checkOutputs(command, {"--mean", "--covariance", "--components", "--variances"});

    const Table table = Table::load(command.input(), Table::Units::ForEachColumn);
    const std::size_t columns = table.columns;
    const std::size_t most = std::min(table.rows(), columns);
    if (table.rows() < 2)
        throw std::runtime_error("a covariance needs at least 2 rows, and there is 1");
    if (columns > mostColumns)
        throw std::runtime_error(fmt::format("{} columns are too many; the most is {}", columns, mostColumns));
    if (wanted > most)
        throw std::runtime_error(
            fmt::format("cannot keep {} components of {} rows and {} columns", wanted, table.rows(), columns));
    const std::size_t kept = wanted == 0 ? most : wanted;

    const jcl::Grid grid = jcl::Grid::open();
    const Moments moments = momentsOf(grid, command, table);
    sample::printShares(grid.report());

    const auto components = sample::Components::of(moments.covariance, columns, kept);
    printVariances(table, moments, components);
    sample::save(command, {{"--mean", {moments.mean, {columns}}},
                           {"--covariance", {moments.covariance, {columns, columns}}},
                           {"--components", {components.axes, {kept, columns}}},
                           {"--variances", {components.variances, {kept}}}});
}

} // namespace

int main(int argc, char** argv) {
    return Command::run(argc, argv, "sample-pca DATA [FLAG...]",
                        "Finds the principal components of the rows of a .npy file, or of the colours of a picture.",
                        {{"--keep", "N", "the number of components (all)"},
                         {"--mean", "FILE.npy", "save each column's mean"},
                         {"--covariance", "FILE.npy", "save the covariance matrix"},
                         {"--components", "FILE.npy", "save the components, one in each row"},
                         {"--variances", "FILE.npy", "save the variance along each component"}},
                        pca);
}
