#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace jcl::cli {

/// The wall-clock time that `work` takes.
double secondsOf(const std::function<void()>& work);

/// The middle of one or more values.
double median(std::vector<double> values);

/// One side of a comparison. `sample` runs it once and returns the seconds that count.
struct Contender {
    std::string name;
    std::function<double()> sample;
};

/// Runs contenders in turn, round after round, so that a change in the machine's load falls on all of them.
struct Rounds {
    int warmUp = 1;       ///< Rounds that do not count.
    int least = 3;        ///< The minimum number of counted rounds.
    int most = 15;        ///< The maximum number of counted rounds.
    double seconds = 1;   ///< After `least` rounds, another starts only if all should fit in this time.
    bool verbose = false; ///< Prints every sample.

    /// Each contender's median seconds.
    [[nodiscard]] std::vector<double> medians(const std::vector<Contender>& contenders) const;
};

/// Finds how large a piece of work must be to take a given time on this machine.
struct Calibration {
    std::size_t least;
    std::size_t most;
    double seconds;
    double exponent = 1; ///< The time grows as the size to this power.

    /// A size in [least, most], extrapolated from trials that take a fraction of the time. `trial` returns seconds.
    [[nodiscard]] std::size_t size(const std::function<double(std::size_t)>& trial) const;
};

} // namespace jcl::cli
