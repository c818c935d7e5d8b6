#pragma once

#include <jcl/plan/model/Tuning.h>

#include <algorithm>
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

    /// Records the seconds for each job that the cost model did not foresee, on so many devices.
    void overran(std::size_t devices, double seconds, double now) {
        Overrun& overrun = _overruns[devices];
        overrun = {std::max(std::min(seconds, overrun.last), 0.0), seconds, now};
    }

    /// What to add to each job's predicted time on so many devices.
    [[nodiscard]] double overrun(std::size_t devices, double now) const {
        constexpr double lifetime = 8; // as a multiple of the time up to the record; a split then gets another chance
        for (auto entry = _overruns.upper_bound(devices); entry != _overruns.begin();) {
            if (--entry; entry->first == 1 || now <= lifetime * entry->second.at)
                return entry->second.seconds;
        }
        return 0;
    }

private:
    struct Overrun {
        double seconds = 0; // the lesser of the last two, since one may be due to a build or a disturbance
        double last = 0;
        double at = 0;
    };

    double _balance = 0;
    std::map<std::size_t, Overrun> _overruns;
};

} // namespace jcl::plan
