#pragma once

#include <jcl/plan/model/Tuning.h>

#include <string>
#include <vector>

// Seeded programs on seeded grids, which the real planner runs against simulated time. No byte is computed.

namespace jcl::plan {

struct LoopProgram {
    struct Device {
        double slowness;       ///< Against the fastest device.
        double bytesPerSecond; ///< 0 if it computes in the client's memory.
        bool isRemote;
        std::uint64_t computeUnits; ///< All that the planner is told of its speed.
    };
    struct Kernel {
        enum class Kind : std::uint8_t { Map, Stencil, AllPairs, Scatter, Serial } kind;
        double seconds; ///< On the fastest device.
        std::size_t from;
        std::size_t to;
    };

    /// No device of a seeded grid is better.
    static constexpr Device bestAndNearest{1, 0, false, 100};

    std::vector<Device> devices;
    std::vector<Kernel> kernels; ///< One round of the loop.
    std::uint64_t bufferBytes = 0;
    std::size_t rounds = 0;
    std::size_t readEvery = 0; ///< After so many rounds the application reads `readBytes` of results. 0 is never.
    std::uint64_t readBytes = 0;
    double interference = 1; ///< How many times slower the devices run a share of a kernel. Above 1, they share cores.
    bool areAlike = false;   ///< The devices are of one model.
    bool shrinks = false;    ///< The ranges fall steadily to nothing, as in a loop over a triangle.
    std::pair<double, double> disturbance =
        {};                     ///< Between these times, devices in the client's memory take thrice as long.
    double secondsToWarmUp = 0; ///< More for the first large share on each device, which touches new memory.
    double buildSeconds = 0.1;
    bool finishes = false; ///< The application waits for its last kernel before it reads the results.

    /// Two to five devices, with speeds up to 100 apart, compute units that are off by up to a factor of 2, and links
    /// from 100 Mbit/s to shared memory. One to four kernels, which take 1 to 4 s in all on the fastest device.
    static LoopProgram ofSeed(unsigned seed);

    [[nodiscard]] std::string text() const;
};

/// The seconds from the first write to the last read, with recovery on.
struct LoopTimes {
    double firstRun;           ///< Of the default policy, with no history.
    double secondRun;          ///< With the history of the first.
    std::uint64_t checkpoints; ///< Of the first.
    std::uint64_t bytesToLast; ///< That the first sent to the last device.
};
LoopTimes adaptiveSeconds(const LoopProgram& program, const Tuning& tuning = {});

double bestAloneSeconds(const LoopProgram& program);

/// Searches the sets of the fastest and of the nearest devices, with shares by speed, for all kernels or the longest.
/// Each set has at least two devices.
double bestFixedSeconds(const LoopProgram& program);

} // namespace jcl::plan
