#pragma once

#include <jcl/plan/policy/SequenceCost.h>

#include <deque>
#include <functional>

namespace jcl::plan {

/// Prices the promising strategies for a job, or for a loop that goes on with that job.
class StrategySearch {
public:
    /// What the search minimizes.
    using Cost = std::function<double(const PricedStrategy&)>;

    /// `loop` is as `RecentCommands::loopFrom` gives it. If it is empty, the application is taken to wait for the job.
    StrategySearch(const GridView& grid, const JobView& job, const std::vector<const PastCommand*>& loop, Cost cost);
    StrategySearch(const StrategySearch&) = delete;
    StrategySearch& operator=(const StrategySearch&) = delete;

    const PricedStrategy& price(const Strategy& strategy);
    /// Unlike `price`, it does not offer the strategy to `search`.
    PricedStrategy priceAlone(DeviceId device) { return priceAnew({device, {{device, _job.work().all()}}}); }

    /// Prices single devices, and splits among the devices that have been timed. Returns all that was priced so far.
    const std::deque<PricedStrategy>& search();

    /// Call last: it adds strategies to those of `search` that rest on guesses.
    Prospects prospects(const PricedStrategy& present);

    /// The device that does most of the program's work.
    [[nodiscard]] DeviceId home() const { return _home; }
    [[nodiscard]] const RunTimes& times() const { return _next.times; }

    /// About how long the search has taken.
    [[nodiscard]] double ownSeconds() const;

private:
    using Devices = std::vector<DeviceId>;

    [[nodiscard]] bool isTimed(DeviceId device) const;
    PricedStrategy priceAnew(const Strategy& strategy);
    bool burdensHome(const PricedStrategy& priced);
    [[nodiscard]] Devices helpers() const;
    [[nodiscard]] Strategy strategyFor(std::vector<Weight> weights) const;
    const PricedStrategy& balance(const Devices& devices);
    const PricedStrategy* bestSplit(Devices devices);
    void keepWithinMemory(const Devices& devices);
    bool tryUnsplit(const PricedStrategy* best);

    const GridView& _grid;
    const JobView& _job;
    const Cost _cost;
    const PastCommand _command; // the job
    const DeviceId _home;
    const Location _resultsGoTo;
    std::optional<double> _secondsAtHome;
    SequenceCost::Command _next;
    std::vector<SequenceCost::Command> _loop;
    SequenceCost::Holdings _holdings;
    std::deque<PricedStrategy> _priced;
    Devices _homes;                           // the best first
    std::map<DeviceId, double> _secondsAlone; // of a round on each of those
    std::set<DeviceId> _trusted;              // to have their guessed speeds
    std::set<std::size_t> _unsplit;
    std::uint64_t _visits = 0;
};

} // namespace jcl::plan
