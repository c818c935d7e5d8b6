// Counts an array's numbers in equal bins, as numpy.histogram does. They go to the devices once, in their own type:
// one reduction finds their range, and another counts them.

#include "../analysis/Input.h"
#include "../analysis/Outputs.h"

#include <jcl/jcl.h>

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace {

using sample::Command;

std::string openClName(jcl::Scalar type) {
    const std::map<std::string_view, std::string> names{
        {"int8", "char"},   {"uint8", "uchar"}, {"int16", "short"},  {"uint16", "ushort"}, {"int32", "int"},
        {"uint32", "uint"}, {"int64", "long"},  {"uint64", "ulong"}, {"float32", "float"}, {"float64", "double"}};
    return names.at(jcl::data::typeName(type));
}

/// As in NumPy, a range of one number is widened by a half on each side.
template <class Real> std::vector<Real> edgesOf(double low, double high, std::size_t bins) {
    const double margin = low == high ? 0.5 : 0;
    const double step = ((high + margin) - (low - margin)) / static_cast<double>(bins);
    std::vector<Real> edges(bins + 1, static_cast<Real>(high + margin));
    for (std::size_t i = 0; i < bins; ++i)
        edges[i] = static_cast<Real>(static_cast<double>(i) * step + (low - margin));

    const std::string_view type = jcl::data::typeName(jcl::ElementType::of<Real>().scalar);
    if (!std::isfinite(edges.front()) || !std::isfinite(edges.back()))
        throw std::runtime_error(fmt::format("the range from {} to {} is too wide for {}", low, high, type));
    if (std::ranges::adjacent_find(edges, std::greater_equal()) != edges.end())
        throw std::runtime_error(fmt::format("{} bins from {} to {} are too narrow for {}", bins, low, high, type));
    return edges;
}

template <class Real> void printBars(const std::vector<std::int64_t>& counts, const std::vector<Real>& edges) {
    constexpr std::int64_t width = 50;
    const std::int64_t tallest = std::max<std::int64_t>(std::ranges::max(counts), 1);
    for (std::size_t bin = 0; bin < counts.size(); ++bin)
        fmt::print("{:14.7g} {:12} {}\n", edges[bin], counts[bin],
                   std::string((counts[bin] * width + tallest - 1) / tallest, '#'));
}

/// Compares the numbers with edges of type `Real`. `range` counts only if the command gives it.
template <class Real>
void countIn(const Command& command, const jcl::data::Array& array, std::size_t bins, std::vector<double> range) {
    using jcl::in, jcl::reduce, jcl::Operator;
    const std::size_t size = array.layout().count();
    const jcl::Grid grid = jcl::Grid::open();
    const auto program =
        jcl::Program::fromFile(KERNEL_FILE, fmt::format("-DVALUE={} -DREAL={}", openClName(array.layout().type),
                                                        openClName(jcl::ElementType::of<Real>().scalar)));
    const jcl::Argument values =
        in(jcl::AnyBuffer::borrowBytes(array.layout().elementType(), array.bytes()), jcl::slice());

    if (!command.has("--range")) {
        const jcl::Buffer<Real> least(1), greatest(1);
        grid.submit(command.reduction(program, "extremes", size)
                        .args(values, reduce(least, Operator::Min), reduce(greatest, Operator::Max)))
            .get();
        if (const std::vector<double> found{least.read()[0], greatest.read()[0]}; found[0] <= found[1])
            range = found;
    }
    const std::vector<Real> edges = edgesOf<Real>(range[0], range[1], bins);
    const jcl::Buffer<std::int64_t> slots(bins);
    grid.submit(command.reduction(program, "count", size)
                    .args(values, in(jcl::Buffer<Real>(edges)), bins, reduce(slots, Operator::Sum)))
        .get();
    const std::vector<std::int64_t> counts = slots.read();

    sample::printShares(grid.report());
    const std::size_t counted = std::reduce(counts.begin(), counts.end());
    fmt::print("{} of {} numbers lie in {} bins from {} to {}\n", counted, size, bins, edges.front(), edges.back());
    if (bins <= 64)
        printBars(counts, edges);
    if (counted < size && !command.has("--range"))
        fmt::print(stderr, "warning: left out {} NaNs and infinities\n", size - counted);
    sample::save(command, {{"--counts", {counts, {bins}}}, {"--edges", {edges, {bins + 1}}}});
}

void histogram(const Command& command) {
    const std::size_t bins = command.whole("--bins", 10, 1, std::size_t{1} << 24);
    const std::vector<double> range = command.reals("--range", {0, 1});
    if (range[0] > range[1])
        throw sample::UsageError("--range takes the lower end first");
    sample::checkOutputs(command, {"--counts", "--edges"});

    const jcl::data::Array array = sample::load(command.input());
    if (array.layout().type == jcl::Scalar::Float)
        countIn<float>(command, array, bins, range);
    else
        countIn<double>(command, array, bins, range);
}

} // namespace

int main(int argc, char** argv) {
    return Command::run(argc, argv, "sample-histogram DATA [FLAG...]",
                        "Counts all the numbers of a .npy file or a picture in equal bins.",
                        {{"--bins", "N", "the number of bins (10)"},
                         {"--range", "LOW,HIGH", "the outer edges (the least and the greatest finite number)"},
                         {"--counts", "FILE.npy", "save each bin's count"},
                         {"--edges", "FILE.npy", "save the edges, one more than the bins"}},
                        histogram);
}
