// An iteration of k-means as a reduction: against hand-written OpenCL, against scikit-learn, and on two devices.

#include <tests/bench/baselines/NativeDevice.h>
#include <tests/bench/baselines/NativeLloyd.h>
#include <tests/bench/baselines/SklearnLloyd.h>
#include <tests/bench/harness/GridLloyd.h>
#include <tests/bench/harness/OneDevice.h>
#include <tests/bench/harness/SplitCluster.h>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <stdexcept>

namespace jcl::benchmarks {
namespace {

void kMeansOnGpu(const Context& context) {
    const bool onGpu = NativeDevice::hasGpu();
    const OneDevice device(onGpu);

    const Blobs points(pointsFor(context, onGpu));
    GridLloyd worker(context, device.openWorker(), points, Residence::Devices);
    GridLloyd inProcess(context, device.local(), points, Residence::Devices);
    NativeLloyd native(deviceNamed(device.name()), points);

    const Table table = context.table();
    table.note(fmt::format("{}; {} points; {} work-groups by hand", device.name(), points.count(), native.groups()));
    const std::vector<double> seconds =
        context.rounds(2).medians({{"hand-written", [&] { return native.iterate(context.quick ? 1 : 5); }},
                                   {"in process", [&] { return inProcess.sample(); }},
                                   {"worker", [&] { return worker.sample(); }}});
    const auto add = [&](const std::string& where, double taken, const GridLloyd& lloyd) {
        table.add({where + ", against hand-written OpenCL", "ms", taken * 1e3, seconds[0] * 1e3,
                   Target::ratioAtMost(1.1).onlyIf(onGpu)});
        table.add({"  the time itself", "ms", taken * 1e3, {}, Target::atMost(8).onlyIf(onGpu)});
        table.add({"  moved to and from the device", "bytes", lloyd.bytesMoved()});
    };
    add("in process", seconds[1], inProcess);
    add("through a worker", seconds[2], worker);
}

/// The largest difference in a coordinate. scikit-learn computes in floats, so some points go to another centre, and
/// that grows with each iteration. A centre moves by up to some hundredths in one.
double expectSameCentres(const Blobs::Centres& ours, const Blobs::Centres& theirs) {
    double largest = 0;
    for (std::size_t i = 0; i < ours.size(); ++i) {
        const double difference = std::abs(ours[i] - theirs[i]);
        if (!(difference <= 2e-3))
            throw std::runtime_error(
                fmt::format("wrong result: centres[{}] is {}, and scikit-learn's is {}", i, ours[i], theirs[i]));
        largest = std::max(largest, difference);
    }
    return largest;
}

void kMeansOnCpu(const Context& context) {
    const Table table = context.table();
    const std::optional<std::string> python = SklearnLloyd::findPython();
    if (!python)
        return table.notMeasured("against scikit-learn", "neither python3 nor /usr/bin/python3 has it");

    const Grid grid = Grid::local(Options().set("devices", "cpu,count=1"));
    const Device& device = grid.devices().front();
    const Blobs points(pointsFor(context, false));
    const int counted = context.quick ? 1 : 5;
    SklearnLloyd theirs(*python, points, 2 + counted, device.computeUnits());
    theirs.iterate();
    GridLloyd ours(context, grid, points, Residence::Devices);

    table.note(fmt::format("{}; {} threads; {} points; scikit-learn {}", device.name(), device.computeUnits(),
                           points.count(), theirs.version()));
    const cli::Rounds rounds{.warmUp = 1, .least = counted, .most = counted, .verbose = context.verbose};
    const std::vector<double> seconds =
        rounds.medians({{"JCL", [&] { return ours.iterate(1); }}, {"scikit-learn", [&] { return theirs.iterate(); }}});
    const double difference = expectSameCentres(ours.centres(), theirs.centres());
    const double millions = 1e-6 * static_cast<double>(points.count());
    table.add(
        {"against scikit-learn", "M items/s", millions / seconds[0], millions / seconds[1], Target::ratioAtLeast(1.5)});
    table.add({"  the time of an iteration", "ms", seconds[0] * 1e3, seconds[1] * 1e3});
    table.add({"  the centres differ by at most", "", difference});
}

void kMeansTogether(const Context& context, SplitCluster::CpuCores share) {
    const bool onGpu = NativeDevice::hasGpu();
    const Blobs points(pointsFor(context, onGpu));
    const SplitCluster cluster(onGpu, share);
    const Grid reference =
        cluster.open(); // a grid of its own, so that the baselines teach nothing to the one under test
    GridLloyd gpu(context, reference, points, Residence::Host, {.devices = {cluster.devicesOf(reference).front()}});
    GridLloyd cpu(context, reference, points, Residence::Host, {.devices = {cluster.devicesOf(reference).back()}});
    const Grid tested = cluster.open();
    GridLloyd both(context, tested, points, Residence::Host, {.devices = cluster.devicesOf(tested)});

    const Table table = context.table();
    table.note(fmt::format("{}; {} points", cluster.description(), points.count()));
    std::vector<double> rates = context.rounds(2.5, 2).medians({{"GPU", [&] { return gpu.sample(); }},
                                                                {"CPU", [&] { return cpu.sample(); }},
                                                                {"together", [&] { return both.sample(); }}});
    for (double& rate : rates)
        rate = 1e-6 * static_cast<double>(points.count()) / rate;
    table.add({"the GPU alone", "M items/s", rates[0]});
    table.add({"the CPU alone", "M items/s", rates[1]});
    table.add({"together, against their sum", "M items/s", rates[2], rates[0] + rates[1], Target::ratioAtLeast(0.9)});
    table.add({"together, against the better one", "M items/s", rates[2], std::max(rates[0], rates[1])});
    table.add({"  moved in a pass, against the points' size", "MB", both.bytesMoved() * 1e-6,
               static_cast<double>(points.coordinates().size_bytes()) * 1e-6});
    table.note(sharesOf(both.report()));

    // What the machine allows: each goes through all the points by itself, again and again, while the other does.
    const auto busyBeside = [](GridLloyd& timed, GridLloyd& other) {
        auto seconds = std::async(std::launch::async, [&] { return timed.iterate(2); });
        while (seconds.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
            other.iterate(1);
        return seconds.get();
    };
    const double apart =
        1e-6 * static_cast<double>(points.count()) * ((1 / busyBeside(gpu, cpu)) + (1 / busyBeside(cpu, gpu)));
    table.add({"two independent jobs at once, against that sum", "M items/s", apart, rates[0] + rates[1]});
}

} // namespace

std::vector<Benchmark> kMeansBenchmarks() {
    using enum SplitCluster::CpuCores;
    return {{"kmeans-gpu", "an iteration on points that the GPU holds, or else the CPU", kMeansOnGpu},
            {"kmeans-cpu", "an iteration on the CPU, against scikit-learn", kMeansOnCpu},
            {"kmeans-together-half", "a pass from host memory on a GPU worker and a CPU worker with half the cores",
             [](const Context& context) { kMeansTogether(context, Half); }},
            {"kmeans-together-local",
             "a pass from host memory on a GPU worker and the CPU in process, with half the cores",
             [](const Context& context) { kMeansTogether(context, HalfInProcess); }},
            {"kmeans-together-most", "a pass from host memory on a GPU worker and a CPU worker with all but four cores",
             [](const Context& context) { kMeansTogether(context, AllButFour); }}};
}

} // namespace jcl::benchmarks
