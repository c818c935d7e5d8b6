#pragma once

#include <jcl/plan/policy/GridView.h>
#include <jcl/protocol/Pooled.h>

#include <set>

namespace jcl::plan {

/// A rough idea of what splitting would save a call that runs whole, for deciding whether to build it for splitting.
class SplitOutlook {
public:
    SplitOutlook(const GridView& grid, const std::shared_ptr<const KernelCall>& call, std::size_t unfinished);

    /// The call's time on its best device. 0 if no device has run its kernel.
    [[nodiscard]] double measuredSeconds() const { return _seconds; }

    /// How many rounds of an innermost loop the most powerful device runs in a second, at a guess.
    [[nodiscard]] double roundsPerSecond() const;

    /// Whether one of the most powerful devices is on the client's machine.
    [[nodiscard]] bool isBestNear() const { return !_devices.empty() && _devices.front().networkSeconds == 0; }

    /// The fraction of a call of so many seconds that the other devices would save.
    [[nodiscard]] double savedOf(double seconds) const { return savedOf(seconds, {}); }
    /// The same if these buffers were spread already, unless the application has used them since.
    [[nodiscard]] double savedOf(double seconds, const std::set<BufferId>& spread) const;

    /// The time for all the call's buffers to reach the nearest of the other devices.
    [[nodiscard]] double secondsToSpread() const;

    /// How many more launches of the kernel the last run had.
    [[nodiscard]] std::uint64_t jobsToCome() const { return _jobsToCome; }

    /// Whether holding the call back for a moment should idle no device.
    [[nodiscard]] bool isBusy() const;

    /// Whether the planner might bet on spreading the call's data now, if so many `more` launches are enqueued than it
    /// knows. This errs towards yes.
    [[nodiscard]] bool mayBet(std::size_t more) const;

private:
    struct Helper {
        double power;
        double networkSeconds; // for all the call's buffers
    };

    const Tuning* _tuning;
    double _seconds = 0;
    double _bytes = 0;
    double _credit = 0;
    std::size_t _unfinished = 0; // commands
    std::uint64_t _jobsToCome = 0;
    protocol::PooledVector<std::pair<BufferId, double>>
        _onDevices;               // the buffers that jobs have used last, with their sizes
    std::vector<Helper> _devices; // the most powerful first
};

} // namespace jcl::plan
