// The samples in plain C, as jclc compiles them, against the hand-written reductions on the same device.

#include <jcl/system/Installation.h>
#include <tests/bench/baselines/NativeDevice.h>
#include <tests/bench/harness/GridLloyd.h>
#include <tests/bench/harness/Workers.h>
#include <tests/bench/workloads/Workload.h>
#include <tests/support/Figures.h>
#include <tests/support/RunCommand.h>

#include <fmt/core.h>

#include <algorithm>

namespace jcl::benchmarks {
namespace {

/// Runs a sample, which says how long each of its rounds took. Returns the median of those after the first.
double secondsIn(const test::CommandResult& result) {
    if (result.status != 0)
        throw std::runtime_error("a sample has failed: " + result.err);
    std::vector<double> rounds;
    std::istringstream lines(result.err);
    for (std::string line; std::getline(lines, line);) {
        if (line.ends_with(" s"))
            rounds.push_back(std::stod(line));
    }
    return cli::median({rounds.begin() + 1, rounds.end()});
}

void raceCompiled(const Context& context, const std::string& name, std::vector<std::size_t> sizes,
                  const std::string& filter, const std::function<double()>& handWritten) {
    const auto run = [&](const std::string& program) {
        std::vector<std::string> words{system::installedProgram(program + name)};
        std::ranges::transform(sizes, std::back_inserter(words), [](std::size_t size) { return std::to_string(size); });
        words.emplace_back(context.quick ? "2" : "6");
        return test::runCommand(words, {{"JCL_DEVICES", filter}});
    };
    const test::CommandResult reference = run("jcl-benchmarks-gcc-");
    const auto compiled = [&] {
        const test::CommandResult result = run("sample-openmp-");
        const double seconds = secondsIn(result);
        if (const std::string difference = test::differenceBetween(result.out, reference.out, 1e-3);
            !difference.empty())
            throw std::runtime_error("wrong result: " + difference);
        return seconds;
    };
    const std::vector<double> seconds =
        context.rounds(8, 0).medians({{"jclc", compiled}, {"hand-written", handWritten}});
    context.table().add({"a round, against the hand-written reduction", "ms", 1e3 * seconds[0], 1e3 * seconds[1],
                         Target::ratioAtMost(1.15)});
    context.table().add({"  against gcc -fopenmp on the CPU", "ms", 1e3 * seconds[0], 1e3 * secondsIn(reference)});
}

void compiledKMeans(const Context& context, const Grid& grid, const std::string& filter) {
    const Blobs points(pointsFor(context, grid.devices().front().type() == DeviceType::Gpu));
    GridLloyd lloyd(context, grid, points, Residence::Devices);
    raceCompiled(context, "kmeans", {points.count(), Blobs::dimensions, Blobs::clusters}, filter,
                 [&] { return lloyd.sample(); });
}

/// The three jobs of samples/pca, on a table whose columns are 0, 1, 0, 1 and so on.
void compiledPca(const Context& context, const Grid& grid, const std::string& filter) {
    constexpr std::size_t rows = 32;
    const std::size_t columns = context.quick ? 3 : 16;
    const std::size_t count = pointsFor(context, grid.devices().front().type() == DeviceType::Gpu) / 4 / rows;
    const Program program = Program::fromSource(sampleSource("pca"), fmt::format("-DD={} -DROWS={}", columns, rows));
    std::vector<float> values(count * rows * columns);
    for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = static_cast<float>(i % 2);
    const Buffer<float> blocks(values);
    const Buffer<float> sums(columns);
    const Buffer<float> products(columns * ((columns / 2) + 1));
    const Pattern own = slice(rows * columns);
    const auto round = [&] {
        grid.submit(Reduction(program, "sumColumns").range(count).args(in(blocks, own), reduce(sums, Operator::Sum)));
        std::vector<float> mean = sums.read();
        for (float& sum : mean)
            sum /= static_cast<float>(count * rows);
        grid.submit(
            Job(program.kernel("centre")).range(count).args(inOut(blocks, own), in(Buffer<float>(mean)), count * rows));
        grid.submit(
            Reduction(program, "sumProducts").range(count).args(in(blocks, own), reduce(products, Operator::Sum)));
        for (const float product : products.read()) {
            if (std::abs((product / static_cast<double>(count * rows)) - 0.25) > 1e-6)
                throw std::runtime_error(fmt::format("wrong result: a sum of products is {}", product));
        }
    };
    round();
    raceCompiled(context, "pca", {count, columns}, filter,
                 [&] { return cli::median({cli::secondsOf(round), cli::secondsOf(round), cli::secondsOf(round)}); });
}

} // namespace

std::vector<Benchmark> compiledBenchmarks() {
    std::vector<Benchmark> all;
    for (const auto& [name, race] : {std::pair("kmeans", &compiledKMeans), std::pair("pca", &compiledPca)}) {
        for (const DeviceType type : {DeviceType::Cpu, DeviceType::Gpu})
            all.push_back({fmt::format("compiled-{}-{}", name, filterFor(type)),
                           "plain C through jclc, on one device in process",
                           [race = race, type](const Context& context) {
                               if (type == DeviceType::Gpu && !NativeDevice::hasGpu())
                                   return context.table().notMeasured("a round", "there is no GPU");
                               const std::string filter = filterFor(type) + ",count=1";
                               race(context, Grid::local(Options().set("devices", filter)), filter);
                           }});
    }
    return all;
}

} // namespace jcl::benchmarks
