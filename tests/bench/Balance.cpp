// Balance efficiency: the throughput of unequal devices together, over the sum of each one's alone.

#include <jcl/system/Cores.h>
#include <tests/bench/harness/GridRunner.h>
#include <tests/bench/harness/UnequalCluster.h>

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <span>

namespace jcl::benchmarks {
namespace {

constexpr double jobSeconds = 0.25;
constexpr double roundsSeconds = 12;

/// One kind of work, in any size.
struct Work {
    std::string sample;
    WorkloadMaker make;
    cli::Calibration sizes;
    bool resident; ///< Its data stays on the devices between runs; otherwise it comes from host memory and goes back.
};

/// Runs the work once, and returns the seconds for a million items.
using Run = std::function<double()>;

class BalanceRig {
public:
    BalanceRig(const Context& context, Work work)
        : _context(context), _work(std::move(work)), _reference(open()), _tested(open()), _items(calibrate()) {}

    void print() {
        const Table table = _context.table();
        table.note(
            fmt::format("{}; {} items; the baseline is the sum of each device alone", _cluster.description(), _items));
        std::vector<cli::Contender> contenders = eachAlone();
        const std::size_t devices = contenders.size();
        contenders.push_back({"each alone, all at the same time", allAtOnce(contenders)});
        for (const std::string policy : {"even", "proportional", "chunks", "nonuniform"})
            contenders.push_back({"together, " + policy, runOf(_reference, {.policy = Policy::parse(policy)}, _items)});
        const std::size_t adaptive = contenders.size();
        const Run together = runOf(_tested, {}, _items);
        contenders.push_back({"together, repeated", [&] { return cli::median({together(), together(), together()}); }});
        if (_work.sample == "mandelbrot") // which has no input to prepare
            contenders.push_back(
                {"together, first run on a fresh grid", [this] { return fromHost(open(), {}, _items)(); }});

        const std::vector<double> seconds = _context.rounds(roundsSeconds).medians(contenders);
        double sum = 0;
        for (std::size_t i = 0; i < seconds.size(); ++i) {
            Row row{contenders[i].name, "M items/s", 1 / seconds[i]};
            if (i < devices)
                sum += row.figure;
            else
                row.baseline = sum;
            if (i >= adaptive)
                row.target = Target::ratioAtLeast(0.95);
            table.add(row);
            if (row.target)
                table.add({"  the same, against all at the same time", row.unit, row.figure, 1 / seconds[devices]});
        }
        const double bestFixed = std::ranges::min(std::span(seconds).first(adaptive).subspan(devices + 1));
        table.add({"adaptive, against the best fixed policy", "M items/s", 1 / seconds[adaptive], 1 / bestFixed,
                   Target::ratioAtLeast(0.97)});
        for (const auto& check : _checks)
            check();
    }

private:
    [[nodiscard]] GridRunner open() const { return {_context, _cluster.open(), _work.sample}; }

    [[nodiscard]] std::size_t calibrate() const {
        const auto trial = [this](std::size_t items) { return _reference.fromHost(*_work.make(items)); };
        std::size_t items = _context.size(_work.sizes, trial);
        for (int i = 0; i < 3 && !_context.quick;
             ++i) { // short trials include the driver's compiling and other fixed costs
            const double scaled = static_cast<double>(items) * _work.sizes.seconds / trial(items);
            items = std::clamp(static_cast<std::size_t>(scaled), _work.sizes.least, _work.sizes.most);
        }
        return items;
    }

    [[nodiscard]] Run fromHost(const GridRunner& runner, const Placement& placement, std::size_t items) const {
        return [workload = std::shared_ptr(_work.make(items)), &runner, placement] {
            return 1e6 * runner.fromHost(*workload, placement) / static_cast<double>(workload->launch().items());
        };
    }

    /// Each contender has data of its own.
    Run runOf(const GridRunner& runner, const Placement& placement, std::size_t items) {
        if (!_work.resident)
            return fromHost(runner, placement, items);
        struct Resident {
            std::unique_ptr<Workload> workload;
            BoundJob bound = {};
        };
        const auto resident = std::make_shared<Resident>(Resident{_work.make(items)});
        resident->bound = runner.bind(*resident->workload, placement);
        _checks.emplace_back([resident] {
            resident->bound.sync();
            resident->workload->check();
        });
        return [resident, &runner] {
            return 1e6 * runner.resident(resident->bound) / static_cast<double>(resident->workload->launch().items());
        };
    }

    /// Each gets a part of the size, so that its run takes about as long as that of all.
    std::vector<cli::Contender> eachAlone() {
        const std::vector<Device>& devices = _reference.grid().devices();
        std::size_t units = 0;
        for (const Device& device : devices)
            units += device.computeUnits();
        std::vector<cli::Contender> contenders;
        contenders.reserve(devices.size());
        for (const Device& device : devices)
            contenders.push_back(
                {fmt::format("device #{} alone, {} compute units", contenders.size(), device.computeUnits()),
                 runOf(_reference, {.devices = {device}}, _items * device.computeUnits() / units)});
        return contenders;
    }

    /// What the hardware gives when no core is idle: each repeats its run until all have ended one.
    static Run allAtOnce(const std::vector<cli::Contender>& alone) {
        return [alone] {
            std::atomic<std::size_t> pending = alone.size();
            std::vector<std::future<double>> firsts;
            firsts.reserve(alone.size());
            for (const cli::Contender& contender : alone) {
                firsts.push_back(std::async(std::launch::async, [&] {
                    const double seconds = contender.sample();
                    for (--pending; pending > 0;)
                        contender.sample();
                    return seconds;
                }));
            }
            double rate = 0;
            for (std::future<double>& first : firsts)
                rate += 1 / first.get();
            return 1 / rate;
        };
    }

    const Context& _context;
    const Work _work;
    UnequalCluster _cluster;
    const GridRunner _reference; // a grid of its own, so that the baselines teach nothing to the one under test
    const GridRunner _tested;
    const std::size_t _items;
    std::vector<std::function<void()>> _checks;
};

Benchmark balanceOf(const std::string& name, const std::string& summary, const Work& work) {
    return {name, summary, [work](const Context& context) {
                if (system::allowedCores().size() < 2)
                    context.table().notMeasured("balance efficiency", "it needs two cores");
                else
                    BalanceRig(context, work).print();
            }};
}

} // namespace

std::vector<Benchmark> balanceBenchmarks() {
    const cli::Calibration pixels{.least = 1 << 14, .most = 1 << 26, .seconds = jobSeconds};
    const cli::Calibration options{.least = 1 << 17, .most = 48 << 20, .seconds = 1.4 * jobSeconds};
    return {balanceOf("balance-mandelbrot", "uneven work on unequal workers, with the picture read back",
                      {"mandelbrot", makeMandelbrot, pixels, false}),
            balanceOf("balance-blackscholes-resident", "even work on unequal workers, on data that they hold",
                      {"blackscholes", makeBlackScholes, options, true}),
            balanceOf("balance-blackscholes-host", "even work on unequal workers, from host memory and back",
                      {"blackscholes", makeBlackScholes, options, false})};
}

} // namespace jcl::benchmarks
