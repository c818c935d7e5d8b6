// How well the history predicts the time of a kernel.

#include <jcl/jcl.h>
#include <jcl/launch/LocalCluster.h>
#include <tests/bench/baselines/NativeDevice.h>
#include <tests/bench/harness/Benchmark.h>
#include <tests/bench/harness/Workers.h>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

namespace jcl::benchmarks {
namespace {

constexpr std::array growths{"linear", "quadratic", "cubic"};
constexpr const char* growingKernels = R"(
    kernel void linear(global const float* x, global float* y, uint n) {
        float sum = 0;
        for (uint k = 0; k < 4096; ++k) sum += x[(get_global_id(0) + k) % 64];
        y[get_global_id(0)] = sum;
    }
    kernel void quadratic(global const float* x, global float* y, uint n) {
        float sum = 0;
        for (uint k = 0; k < n; ++k) sum += rsqrt(fabs(x[k] - x[get_global_id(0)]) + 1);
        y[get_global_id(0)] = sum;
    }
    kernel void cubic(global const float* x, global float* y, uint n) {
        float sum = 0;
        for (uint k = 0; k < n; ++k) sum += x[get_global_id(1) * n + k] * x[k * n + get_global_id(0)];
        y[get_global_id(1) * n + get_global_id(0)] = sum;
    })";

/// Runs the kernel whose time grows by that power, at the next size that suits its groups.
DeviceReport runGrowing(const Grid& grid, const Program& program, std::size_t power, double size) {
    const std::size_t step = power == 3 ? 16 : 64;
    const std::size_t n = step * static_cast<std::size_t>(std::ceil(size / static_cast<double>(step)));
    const Buffer<float> ones(std::vector<float>(power == 3 ? n * n : n, 1));
    const Buffer<float> sums(ones.size());
    Job job = Job(program.kernel(growths.at(power - 1))).args(in(ones), out(sums), static_cast<std::uint32_t>(n));
    const Report report = grid.submit(power == 3 ? job.range(n, n).group(16, 4) : job.range(n).group(64)).get();
    const auto expected = static_cast<float>(power == 1 ? 4096 : n);
    if (!std::ranges::all_of(sums.read(), [&](float sum) { return std::abs(sum - expected) < 1e-3F * expected; }))
        throw std::runtime_error(fmt::format("wrong result of the {} kernel", growths.at(power - 1)));
    return report.devices().front();
}

void prediction(const Context& context, DeviceType type) {
    constexpr double middleSeconds = 0.02;
    constexpr double spread = 3; // the times that it learns from are within this factor of that
    if (type == DeviceType::Gpu && !NativeDevice::hasGpu())
        return context.table().notMeasured("error of prediction", "there is no GPU");
    launch::LocalCluster cluster;
    cluster.add(workerFor(type));
    const Program program = Program::fromSource(growingKernels);
    std::array<double, growths.size()> middles{256, 256, 32};
    for (std::size_t power = 1; power <= growths.size() && !context.quick; ++power) {
        const Grid grid = Grid::open(cluster.options());
        double& middle = middles.at(power - 1);
        for (int i = 0; i < 8; ++i) {
            const double seconds = runGrowing(grid, program, power, middle).busySeconds();
            middle *= std::pow(std::min(middleSeconds / seconds, 64.0), 1 / static_cast<double>(power));
        }
    }

    std::mt19937 random(1);
    std::array<std::vector<double>, growths.size()> errors;
    for (int trial = 0; trial < (context.quick ? 1 : 21); ++trial) {
        const Grid grid = Grid::open(cluster.options()); // which knows nothing
        for (std::size_t power = 1; power <= growths.size(); ++power) {
            const auto runWithin = [&](double least, double most) {
                const double factor = std::exp(std::uniform_real_distribution(std::log(least), std::log(most))(random));
                return runGrowing(grid, program, power,
                                  middles.at(power - 1) * std::pow(factor, 1 / static_cast<double>(power)));
            };
            std::vector<std::uint64_t> seen(5);
            std::ranges::generate(seen, [&] { return runWithin(1 / spread, spread).items(); });
            const DeviceReport sixth = runWithin(1 / spread, 2 * spread);
            if (context.quick || std::ranges::count(seen, sixth.items()) == 0)
                errors.at(power - 1).push_back(100 * std::abs((sixth.predictedSeconds() / sixth.busySeconds()) - 1));
        }
    }
    for (std::size_t i = 0; i < growths.size(); ++i)
        context.table().add({fmt::format("{}: median error at {} new sizes", growths.at(i), errors.at(i).size()),
                             "%",
                             cli::median(errors.at(i)),
                             {},
                             Target::atMost(10)});
}

} // namespace

std::vector<Benchmark> predictionBenchmarks() {
    return {
        {"prediction-cpu", "the time of a kernel at a new size, after five runs",
         [](const Context& context) { prediction(context, DeviceType::Cpu); }},
        {"prediction-gpu", "the same on a GPU", [](const Context& context) { prediction(context, DeviceType::Gpu); }}};
}

} // namespace jcl::benchmarks
