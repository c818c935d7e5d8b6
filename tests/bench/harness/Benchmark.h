#pragma once

#include <jcl/cli/bench/Timing.h>
#include <tests/bench/harness/Table.h>

#include <functional>
#include <string>
#include <vector>

namespace jcl::benchmarks {

/// What the command line asks of a benchmark.
struct Context {
    bool quick = false;          ///< Tiny sizes and one round: checks the results, and the figures mean nothing.
    bool verbose = false;        ///< Prints each run.
    std::string oclgrind;        ///< The path of Oclgrind's driver.
    std::string poclRemote = {}; ///< The folder in which PoCL-Remote is installed, if it is.
    double crowdSeconds = 20;
    std::size_t programs = 1000; ///< That "loops" simulates.
    std::string plot = {};       ///< The file for the picture of "scale", if any.

    [[nodiscard]] Table table() const { return Table(!quick); }

    /// Rounds for about that long, and at least three.
    [[nodiscard]] cli::Rounds rounds(double seconds, int warmUp = 1) const {
        if (quick)
            return {.warmUp = 0, .least = 1, .most = 1, .verbose = verbose};
        return {.warmUp = warmUp, .most = 21, .seconds = seconds, .verbose = verbose};
    }

    /// The calibrated size, or in a quick run the least.
    [[nodiscard]] std::size_t size(const cli::Calibration& calibration,
                                   const std::function<double(std::size_t)>& trial) const {
        return quick ? calibration.least : calibration.size(trial);
    }
};

/// Runs in a process of its own, and adds rows to the table. Throws on a wrong result, never for speed.
struct Benchmark {
    std::string name; ///< "family-case".
    std::string summary;
    std::function<void(const Context&)> run;
};

// Each family has a file of its own, and an entry in Main.cpp.
std::vector<Benchmark> balanceBenchmarks();
std::vector<Benchmark> slowDeviceBenchmarks();
std::vector<Benchmark> gpuBenchmarks();
std::vector<Benchmark> overheadBenchmarks();
std::vector<Benchmark> memoryBenchmarks();
std::vector<Benchmark> haloBenchmarks();
std::vector<Benchmark> mpiBenchmarks();
std::vector<Benchmark> residentBenchmarks();
std::vector<Benchmark> streamingBenchmarks();
std::vector<Benchmark> broadcastBenchmarks();
std::vector<Benchmark> kMeansBenchmarks();
std::vector<Benchmark> sumBenchmarks();
std::vector<Benchmark> policyBenchmarks();
std::vector<Benchmark> withCpuBenchmarks();
std::vector<Benchmark> driverBenchmarks();
std::vector<Benchmark> recoveryBenchmarks();
std::vector<Benchmark> crowdBenchmarks();
std::vector<Benchmark> predictionBenchmarks();
std::vector<Benchmark> placementBenchmarks();
std::vector<Benchmark> virtualBenchmarks();
std::vector<Benchmark> outsideBenchmarks();
std::vector<Benchmark> compiledBenchmarks();
std::vector<Benchmark> replicatedBenchmarks();
std::vector<Benchmark> scaleBenchmarks();
std::vector<Benchmark> undeclaredBenchmarks();
std::vector<Benchmark> linkBenchmarks();
std::vector<Benchmark> loopBenchmarks();
std::vector<Benchmark> runBenchmarks();

} // namespace jcl::benchmarks
