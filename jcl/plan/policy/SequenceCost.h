#pragma once

#include <jcl/plan/policy/JobView.h>
#include <jcl/plan/policy/RecentCommands.h>
#include <jcl/plan/policy/RunTimes.h>
#include <jcl/plan/policy/Strategy.h>

namespace jcl::plan {

class TransferLoad;

/// Predicts the time of commands under a strategy, by following their bytes from where they lie now.
class SequenceCost {
public:
    struct Command {
        const PastCommand* past;
        RunTimes times = {};
    };

    /// Who holds some bytes. Devices beyond the 63rd share bits with others, which only blurs a prediction.
    struct Holding {
        std::uint64_t holders = UINT64_MAX; ///< By default the bytes never travel.
        Location source = {};
        bool computed = false; ///< A job of the sequence wrote them, so they could not travel ahead.
        bool operator==(const Holding&) const = default;
    };
    using Holdings = std::map<BufferId, StridedMap<Holding>>;

    /// Where the bytes lie that the command touches.
    static void addHoldings(const GridView& grid, const PastCommand& command, Holdings& holdings);

    /// The strategy's parts are those of `job`.
    SequenceCost(const GridView& grid, const JobView& job, const Strategy& strategy, Holdings holdings)
        : loads(strategy.parts.size() > 1 ? grid.members.size() : 0), _grid(grid), _job(job), _strategy(strategy),
          _holdings(std::move(holdings)) {}

    /// The seconds for which the command delays the next.
    double add(const Command& command);

    /// The seconds to bring all that the jobs have written to the client, or to a device's machine.
    [[nodiscard]] double secondsToGather(Location to) const;

    double kernelSeconds = 0;  ///< Of each job's slowest part.
    std::vector<double> loads; ///< By device: the seconds of its parts of split jobs, with their transfers.
    bool usesNetwork = false;  ///< For the input of a job.
    std::uint64_t visits = 0;  ///< A measure of this prediction's own cost.

private:
    struct Fetched {
        double bytes = 0;
        double computed = 0;
        double roundTrip = 0; // of the farthest end
    };
    struct Input {
        Location place;
        double roundTrip = 0;
        double bytes = 0;
        bool blocks = false; // no part of the kernel can run while it travels
    };

    double addJob(const Command& command);
    Input fetchInput(const Work& work, const Part& part, TransferLoad& transfers);
    void noteWrites(const Work& work, const Partition& parts);
    Fetched fetch(BufferId buffer, const Strided& bytes, Location to, TransferLoad& transfers);
    void copy(const PastCommand& command);
    [[nodiscard]] double streamingSeconds(const Work& work, const Part& part) const;
    [[nodiscard]] double combiningSeconds(const Work& work, const Partition& parts) const;
    [[nodiscard]] Location placeOf(DeviceId device, const Work& work, BufferId buffer) const;

    const GridView& _grid;
    const JobView& _job;
    const Strategy& _strategy;
    Holdings _holdings;
    bool _justRead = false;
};

} // namespace jcl::plan
