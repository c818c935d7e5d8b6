// Clusters the rows of an array, or the colours of a picture, by k-means.

#include "../analysis/Input.h"
#include "../analysis/Outputs.h"
#include "Lloyd.h"
#include "Seeding.h"

#include <jcl/data/DataFile.h>

#include <fmt/core.h>

#include <algorithm>

namespace {

using sample::Command, sample::Table;

/// The kernels index the centres' coordinates with an int.
constexpr std::size_t mostCoordinates = std::size_t{1} << 26;

void checkClusters(std::size_t clusters, const Table& table) {
    if (clusters > table.rows())
        throw std::runtime_error(fmt::format("cannot make {} clusters of {} points", clusters, table.rows()));
    if (std::max<std::size_t>(clusters, 16) * table.columns > mostCoordinates)
        throw std::runtime_error(fmt::format("{} centres of {} coordinates are too many", clusters, table.columns));
}

/// The centres in a file, in the table's units. There must be `clusters` of them, unless that is 0.
std::vector<double> loadCentres(const std::string& path, const Table& table, std::size_t clusters) {
    const jcl::data::Array array = sample::load(path);
    jcl::data::Shape shape = array.layout().shape;
    if (shape.size() == 1)
        shape.push_back(1);
    if (shape.size() != 2 || shape[0] == 0 || shape[1] != table.columns || (clusters != 0 && shape[0] != clusters))
        throw std::runtime_error(fmt::format("{} holds {}, not centres of shape [{}, {}]", path, array.layout().text(),
                                             clusters == 0 ? "K" : std::to_string(clusters), table.columns));
    checkClusters(shape[0], table);

    std::vector<double> centres(array.layout().count());
    array.read(centres);
    for (std::size_t i = 0; i < centres.size(); ++i) {
        if (!std::isfinite(centres[i]))
            throw std::runtime_error(path + " holds a NaN or an infinity");
        centres[i] = table.fromFile(centres[i], i % table.columns);
        if (std::abs(centres[i]) * std::sqrt(table.columns) > 0x1p63) // Its squared distances would overflow.
            throw std::runtime_error(
                fmt::format("centre {} of {} lies too far from the data", i / table.columns, path));
    }
    return centres;
}

/// The mean of the columns' variances.
double meanVariance(const Table& table) {
    std::vector<double> sums(table.columns);
    double squares = 0;
    for (std::size_t i = 0; i < table.rows(); ++i) {
        for (std::size_t d = 0; const double value : table.row(i)) {
            sums[d++] += value;
            squares += value * value;
        }
    }
    for (const double sum : sums)
        squares -= sum * sum / static_cast<double>(table.rows());
    return squares / static_cast<double>(table.values.size());
}

/// A label for each of the file's rows: -1 for those left out.
std::vector<std::int32_t> labelsOfFile(const Table& table, const std::vector<std::int32_t>& labels) {
    std::vector<std::int32_t> all(table.kept.size(), -1);
    for (std::size_t row = 0, next = 0; row < all.size(); ++row)
        if (table.kept[row])
            all[row] = labels[next++];
    return all;
}

void checkPicture(const Command& command, const jcl::data::Layout& layout) {
    const bool real = layout.type == jcl::Scalar::Float || layout.type == jcl::Scalar::Double;
    if (layout.shape.size() != 3 || layout.shape[2] > 4 ||
        (!real && layout.type != jcl::Scalar::UInt8 && layout.type != jcl::Scalar::UInt16))
        throw std::runtime_error(
            fmt::format("--picture needs uint8, uint16 or floats of shape [height, width, 1 to 4], and "
                        "{} holds {}",
                        command.input(), layout.text()));
    jcl::data::checkFormat(command.text("--picture"), {jcl::Scalar::UInt8, layout.shape});
}

/// Each pixel in the colour of its centre, or black if it has none. It has 8 bits a sample; floats count from 0 to 1.
std::vector<std::uint8_t> paint(const Table& table, const std::vector<double>& centres,
                                const std::vector<std::int32_t>& labels) {
    const double scale = table.layout.type == jcl::Scalar::UInt8    ? 1
                         : table.layout.type == jcl::Scalar::UInt16 ? 1.0 / 257
                                                                    : 255;
    std::vector<std::uint8_t> palette(centres.size());
    for (std::size_t i = 0; i < palette.size(); ++i)
        palette[i] = static_cast<std::uint8_t>(std::lround(std::clamp(centres[i] * scale, 0.0, 255.0)));
    std::vector<std::uint8_t> pixels(table.layout.count());
    for (std::size_t i = 0; i < labels.size(); ++i)
        if (labels[i] >= 0)
            std::copy_n(&palette[labels[i] * table.columns], table.columns, &pixels[i * table.columns]);
    return pixels;
}

void warnOfEmptyClusters(const std::vector<std::int32_t>& labels, std::size_t clusters) {
    std::vector<bool> used(clusters);
    for (const std::int32_t label : labels)
        used[label] = true;
    if (const auto empty = std::count(used.begin(), used.end(), false); empty > 0)
        fmt::print(stderr, "warning: {} of the {} clusters ended empty\n", empty, clusters);
}

void kmeans(const Command& command) {
    if (!command.has("--clusters") && !command.has("--start"))
        throw sample::UsageError("give --clusters or --start");
    std::size_t clusters = command.whole("--clusters", 0, 1, mostCoordinates);
    const std::size_t seed = command.whole("--seed", 0, 0, SIZE_MAX);
    const std::size_t limit = command.whole("--iterations", 300, 0, 1'000'000'000);
    const double tolerance = command.reals("--tolerance", {1e-4})[0];
    if (tolerance < 0)
        throw sample::UsageError("--tolerance cannot be negative");
    sample::checkOutputs(command, {"--centres", "--labels", "--picture"}, {"--start"});

    const Table table = Table::load(command.input(), Table::Units::Common);
    checkClusters(clusters, table);
    if (command.has("--picture"))
        checkPicture(command, table.layout);
    std::vector<double> centres = command.has("--start") ? loadCentres(command.text("--start"), table, clusters)
                                                         : sample::seedCentres(table, clusters, seed);
    clusters = centres.size() / table.columns;

    const jcl::Grid grid = jcl::Grid::open();
    sample::Lloyd lloyd(grid, command, table, centres);
    const double smallShift = tolerance * meanVariance(table);
    std::size_t rounds = 0;
    bool converged = false;
    for (; rounds < limit && !converged; ++rounds)
        converged = lloyd.round() <= smallShift;
    const double inertia = lloyd.label() * table.units[0] * table.units[0];
    std::vector<std::int32_t> labels = lloyd.labels();

    sample::printShares(grid.report());
    fmt::print("{} points of {} coordinates in {} clusters. {} after {} iterations, with an inertia of {:.8g}\n",
               table.rows(), table.columns, clusters, converged ? "Converged" : "Not converged", rounds, inertia);
    warnOfEmptyClusters(labels, clusters);

    for (std::size_t i = 0; i < centres.size(); ++i)
        centres[i] = table.toFile(lloyd.centres()[i], i % table.columns);
    labels = labelsOfFile(table, labels);
    jcl::data::Shape labelShape = table.layout.shape;
    if (labelShape.size() > 1)
        labelShape.pop_back();
    const auto pixels = command.has("--picture") ? paint(table, centres, labels) : std::vector<std::uint8_t>();
    sample::save(command, {{"--centres", {centres, {clusters, table.columns}}},
                           {"--labels", {labels, labelShape}},
                           {"--picture", {pixels, table.layout.shape}}});
}

} // namespace

int main(int argc, char** argv) {
    return Command::run(
        argc, argv, "sample-kmeans DATA (--clusters K | --start FILE.npy) [FLAG...]",
        "Clusters the rows of a .npy file, or the colours of a picture.",
        {{"--clusters", "K", "the number of clusters, whose centres start by k-means++"},
         {"--start", "FILE.npy", "the starting centres, one in each row"},
         {"--seed", "N", "the seed of k-means++ (0)"},
         {"--iterations", "N", "the most iterations (300); with 0, only label the points"},
         {"--tolerance", "T", "stop when the centres' squared moves sum to T times the mean variance (1e-4)"},
         {"--centres", "FILE.npy", "save the centres"},
         {"--labels", "FILE.npy", "save each point's cluster, or -1 if it holds a NaN or an infinity"},
         {"--picture", "FILE.png", "save the picture in its K colours"}},
        kmeans);
}
