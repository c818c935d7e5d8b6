#pragma once

#include <jcl/plan/geometry/Partition.h>
#include <jcl/plan/geometry/Work.h>

#include <optional>
#include <set>

namespace jcl::plan {

/// Where the jobs of a sequence of commands run.
struct Strategy {
    DeviceId home;                      ///< Runs the jobs that do not split.
    Partition parts;                    ///< Of the sequence's first job. The others are cut where its data is.
    std::set<std::size_t> unsplit = {}; ///< The kernels that run at home although they could split.

    bool operator==(const Strategy&) const = default;
};

struct PricedStrategy {
    Strategy strategy;
    double first = 0;         ///< The seconds of the next round, from where the data lies now.
    double later = 0;         ///< Of each later round.
    double kernels = 0;       ///< The part of `later` in which kernels run.
    double gather = 0;        ///< To bring the results back in the end.
    bool usesNetwork = false; ///< For input.
    std::vector<double> loads = {};
    /// The device that does most of the program's work, if the transfers would hold it up for longer than the job.
    std::optional<DeviceId> burdens = {};

    [[nodiscard]] bool splits() const { return strategy.parts.size() > 1; }
    [[nodiscard]] double seconds(double rounds) const { return first + ((rounds - 1) * later) + gather; }
};

/// What the devices that have not been timed for a job would gain its loop, at their guessed speeds.
struct Prospects {
    SpeedKey job;
    std::optional<DeviceId> promising = {}; ///< Alone it would cost least, and clearly less than the present strategy.
    std::set<DeviceId> needless = {};       ///< Far ones of the home's model, if they would not shorten a round.
};

} // namespace jcl::plan
