#pragma once

#include <jcl/plan/memory/Memory.h>

#include <deque>

namespace jcl::plan {

/// Times the links to other machines behind the program, one at a time, and if possible while the network is idle.
class LinkProbes {
public:
    LinkProbes(const Clock& clock, const Members& members, CostModel& costs, const Schedule& schedule, Memory& memory)
        : _clock(clock), _members(members), _costs(costs), _schedule(schedule), _memory(memory) {}

    /// Call for each instruction that retires. Returns whether it was a probe's transfer.
    bool retired(const PendingInstruction& pending);

    /// Whether a probe runs, and nothing else but allocations and releases.
    [[nodiscard]] bool areAllThatIsPending() const;

    /// Starts the next probe if one is due.
    void advance();

private:
    struct Probe {
        DeviceId device;
        BufferId buffer;
        std::uint64_t bytes;
        double began;
        double secondsBefore; // of the probe with half the bytes
        bool disturbed = false;
    };

    [[nodiscard]] bool loadsNetwork(const PendingInstruction& pending) const;
    [[nodiscard]] bool isNetworkLoaded() const;
    [[nodiscard]] bool isPatient() const;
    void finish(DeviceId device);
    void start(DeviceId device, std::uint64_t bytes, double secondsBefore);

    const Clock& _clock;
    const Members& _members;
    CostModel& _costs;
    const Schedule& _schedule;
    Memory& _memory;

    std::size_t _listed = 0;            // members
    std::vector<DeviceId> _unprobed;    // the most powerful last, since it goes first
    std::optional<double> _wantedSince; // a probe of that device
    std::deque<DeviceId> _probedEarly;
    std::optional<DeviceId> _repeated; // the last of those to be probed again
    double _pausedUntil = 0;
    std::optional<Probe> _probe;
};

} // namespace jcl::plan
