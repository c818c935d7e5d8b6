#pragma once

#include <jcl/plan/model/CostModel.h>
#include <jcl/plan/model/Tuning.h>

#include <algorithm>
#include <limits>
#include <map>

namespace jcl::plan {

/// What leaving the best single device has really gained and lost. All times are by `Clock::busy`.
class Account {
public:
    /// The seconds that a split or a probe may lose now.
    [[nodiscard]] double credit(const Tuning& tuning, double now) const {
        return tuning.leastStake + (tuning.stake * now) + _balance;
    }

    /// Only half of a gain may be staked again.
    void add(double gain) { _balance += gain > 0 ? gain / 2 : gain; }

    /// What decides which record of overruns a strategy has.
    struct Kind {
        std::size_t machine; ///< Of its home.
        std::size_t devices;
    };

    /// Records the seconds for each job that the cost model did not foresee.
    void overran(Kind kind, double seconds, double now) {
        Overrun& overrun = kind.devices > 1 ? _ofSplits[kind.devices] : _ofMachines[_lastMachine = kind.machine];
        overrun = {std::max(std::min(seconds, overrun.last), 0.0), seconds, now, std::min(overrun.firstAt, now)};
    }

    /// What to add to each job's predicted time. A split is spared nothing that its home alone would suffer.
    [[nodiscard]] double overrun(const Tuning& tuning, Kind kind, double now) const {
        const double alone = overrunOn(tuning, kind.machine);
        for (auto entry = _ofSplits.upper_bound(kind.devices); entry != _ofSplits.begin();) {
            if (--entry; now <= tuning.lifetime * entry->second.at)
                return std::max(entry->second.seconds, alone);
        }
        return alone;
    }

private:
    struct Overrun {
        double seconds = 0; // the lesser of the last two, since one may be due to a build or a disturbance
        double last = 0;
        double at = 0;
        double firstAt = std::numeric_limits<double>::infinity();
    };

    /// An overrun is blamed on its machine only once it has lasted. Until then it may be the loop's, or pass.
    [[nodiscard]] double overrunOn(const Tuning& tuning, std::size_t machine) const {
        const auto of = [this](std::size_t one) { return _ofMachines.contains(one) ? _ofMachines.at(one) : Overrun(); };
        const auto hasLasted = [&](std::size_t one) { return of(one).at - of(one).firstAt >= tuning.settlingSeconds; };
        if (hasLasted(machine))
            return of(machine).seconds;
        return machine == CostModel::clientsMachine && hasLasted(_lastMachine) ? 0 : of(_lastMachine).seconds;
    }

    double _balance = 0;
    std::map<std::size_t, Overrun> _ofSplits;   // by the number of devices
    std::map<std::size_t, Overrun> _ofMachines; // with one device
    std::size_t _lastMachine = CostModel::clientsMachine;
};

} // namespace jcl::plan
