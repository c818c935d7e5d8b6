// One host buffer to four workers against the same to one, over limited links between network namespaces.

#include <jcl/jcl.h>
#include <tests/bench/harness/Benchmark.h>
#include <tests/bench/harness/MemoryWatch.h>
#include <tests/bench/harness/Workers.h>
#include <tests/support/NetworkCluster.h>

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <stdexcept>

namespace jcl::benchmarks {
namespace {

constexpr const char* digestSource = R"(
kernel void digest(global const uint* words, uint count, global uint* sums) {
    uint sum = 0;
    for (uint i = 0; i < count; ++i)
        sum += words[i] * (2 * i + 1);
    sums[get_global_id(0)] = sum;
})";

/// Spreads fresh buffers of the same random words, and checks them where they land.
class Spreader {
public:
    using Words = Buffer<std::uint32_t>;
    using Method = double (Spreader::*)(const std::vector<Device>&);

    /// What the client sent for one buffer.
    struct Sent {
        std::uint64_t reported = 0;
        std::uint64_t counted = 0; ///< By its interface.
    };

    Spreader(const test::NetworkCluster& cluster, Grid grid, std::size_t bytes)
        : _cluster(cluster), _grid(std::move(grid)), _words(bytes / sizeof(std::uint32_t)) {
        std::ranges::generate(_words, std::mt19937());
        for (std::uint32_t i = 0; i < _words.size(); ++i)
            _digest += _words[i] * (2 * i + 1);
        _grid.submit(digestJob(Words(1), 1, Words(_grid.devices().size()), _grid.devices())).get(); // Builds.
    }

    /// The seconds that `Team::broadcast` takes.
    double broadcast(const std::vector<Device>& devices) {
        const Words source(_words);
        std::vector<Words> copies(devices.size());
        std::ranges::generate(copies, [&] { return Words(_words.size()); });
        const double seconds = timed([&] { return Team(_grid, devices).broadcast(source, copies); });
        check(copies, devices);
        return seconds;
    }

    /// The seconds of a job that declares the buffer `whole()` and does next to nothing.
    double readWhole(const std::vector<Device>& devices) {
        const Words source(_words);
        const double seconds =
            timed([&] { return _grid.submit(digestJob(source, 1, Words(devices.size()), devices)); });
        check(std::vector(devices.size(), source), devices);
        return seconds;
    }

    /// For the latest buffer.
    [[nodiscard]] Sent sent() const { return _sent; }

private:
    /// Each device digests the first `count` words into its own element of `sums`.
    [[nodiscard]] Job digestJob(const Words& words, std::size_t count, const Words& sums,
                                const std::vector<Device>& devices) const {
        return Job(_program.kernel("digest"))
            .range(devices.size())
            .group(1)
            .args(in(words, whole()), count, overwrite(sums, slice()))
            .on(devices)
            .balance(even());
    }

    double timed(const std::function<Future()>& start) {
        const std::uint64_t before = _cluster.network().bytesSent(_cluster.client());
        Report report;
        const double seconds = cli::secondsOf([&] { report = start().get(); });
        _sent = {.counted = _cluster.network().bytesSent(_cluster.client()) - before};
        for (const DeviceReport& part : report.devices())
            _sent.reported += part.bytesFromClient();
        return seconds;
    }

    /// Throws unless each device holds all of its buffer already, with the right words.
    void check(const std::vector<Words>& buffers, const std::vector<Device>& devices) const {
        std::vector<std::pair<Words, Future>> digests;
        for (std::size_t i = 0; i < devices.size(); ++i) {
            const Words sum(1);
            digests.emplace_back(sum, _grid.submit(digestJob(buffers[i], _words.size(), sum, {devices[i]})));
        }
        for (const auto& [sum, future] : digests) {
            if (sum.read().front() != _digest)
                throw std::runtime_error("wrong result: a worker's copy differs from the source");
            for (const DeviceReport& part : future.get().devices())
                if (part.bytesIn() > 0)
                    throw std::runtime_error(fmt::format("wrong result: {} bytes had not yet reached {}",
                                                         part.bytesIn(), part.device().worker()));
        }
    }

    const test::NetworkCluster& _cluster;
    Grid _grid;
    Program _program = Program::fromSource(digestSource);
    std::vector<std::uint32_t> _words;
    std::uint32_t _digest = 0;
    Sent _sent;
};

void broadcastOverLinks(const Context& context, unsigned megabits, const std::string& encrypt) {
    const Table table = context.table();
    if (const auto obstacle = test::Network::obstacle())
        return table.notMeasured("to four workers, against one", *obstacle);
    launch::WorkerSetup setup = workerFor(DeviceType::Cpu);
    setup.arguments.push_back("--encrypt=" + encrypt);
    const test::NetworkCluster cluster(std::vector(4, setup));
    cluster.network().limit(megabits);
    const Grid grid = Grid::open(cluster.options());
    const std::size_t bytes = std::size_t{megabits} * (context.quick ? 4'000 : 125'000); // A second of the link.
    Spreader spreader(cluster, grid, bytes);
    table.note(fmt::format("{:.1f} MiB", mebibytes(bytes)));

    const std::vector<std::pair<std::string, Spreader::Method>> methods = {{"broadcast", &Spreader::broadcast},
                                                                           {"whole()", &Spreader::readWhole}};
    for (const auto& [name, method] : methods) {
        Spreader::Sent most;
        const auto toAll = [&, method = method] {
            const double seconds = (spreader.*method)(grid.devices());
            most = {std::max(most.reported, spreader.sent().reported), std::max(most.counted, spreader.sent().counted)};
            return seconds;
        };
        const auto toOne = [&, method = method] { return (spreader.*method)({grid.devices().front()}); };
        const std::vector<double> seconds =
            context.rounds(9, 0).medians({{name + " to four", toAll}, {name + " to one", toOne}});
        table.add({name + ": to four workers, against one", "ms", seconds[0] * 1e3, seconds[1] * 1e3,
                   Target::ratioAtMost(1.5)});
        table.add({name + ": the client sent, by the reports", "MiB", mebibytes(most.reported), mebibytes(bytes),
                   Target::ratioAtMost(1)});
        table.add({name + ": the client sent, by its interface", "MiB", mebibytes(most.counted), mebibytes(bytes),
                   Target::ratioAtMost(1.1)}); // Headers take up to 5%.
    }
}

} // namespace

std::vector<Benchmark> broadcastBenchmarks() {
    std::vector<Benchmark> benchmarks;
    for (const unsigned megabits : {1000, 100})
        for (const bool encrypted : {true, false})
            benchmarks.push_back({fmt::format("broadcast-{}-{}", megabits, encrypted ? "encrypted" : "clear"),
                                  fmt::format("a buffer to 4 workers over links of {} Mbit/s", megabits),
                                  [=](const Context& context) {
                                      broadcastOverLinks(context, megabits, encrypted ? "network" : "control");
                                  }});
    return benchmarks;
}

} // namespace jcl::benchmarks
