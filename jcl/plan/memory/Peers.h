#pragma once

#include <jcl/plan/memory/Schedule.h>
#include <jcl/plan/model/CostModel.h>
#include <jcl/plan/model/Member.h>
#include <jcl/plan/model/PlannerOptions.h>

namespace jcl::plan {

/// Which executors can send to each other. Nothing waits for two to meet: until they have, the client relays.
class Peers {
public:
    Peers(const PlannerOptions& options, const Members& members, Schedule& schedule, const CostModel& costs)
        : _connected(options.peersAreConnected), _members(members), _schedule(schedule), _costs(costs) {}

    /// Has it meet the members that joined just before it.
    void joined(DeviceId device);

    /// Has two devices meet, unless that was tried. They call each other in turn: twice briefly, then patiently.
    void connect(DeviceId first, DeviceId second);

    /// The first's `ConnectPeer` with the second has ended.
    void connectEnded(DeviceId first, DeviceId second, bool well);

    /// Both end their transfers with each other, and do not meet again.
    void disconnected(DeviceId first, DeviceId second);
    void lost(DeviceId device);

    [[nodiscard]] bool direct(Location first, Location second) const {
        return any(first) && any(second) && (_connected || stateOf(first.device(), second.device()) == State::Direct);
    }

    /// Whether it could have any peer.
    [[nodiscard]] bool any(Location location) const {
        return !location.isClient() && (_connected || !_members[location.device()].contact.ports.empty());
    }

    /// Those that have called each other in vain.
    [[nodiscard]] std::vector<std::pair<DeviceId, DeviceId>> unreachable() const;

    /// Whether some are trying to meet.
    [[nodiscard]] bool connecting() const { return _attempts > 0; }

private:
    enum class State : std::uint8_t { Untried, Connecting, Direct, Unreachable, Disconnected };
    using Pair = std::pair<DeviceId, DeviceId>; // the lower first

    struct Relation {
        State state = State::Untried;
        unsigned attempts = 0;
    };

    [[nodiscard]] State stateOf(DeviceId first, DeviceId second) const;
    [[nodiscard]] bool mayConnect(DeviceId caller, DeviceId called) const;
    void tryNext(DeviceId caller, DeviceId called);

    const bool _connected;
    const Members& _members;
    Schedule& _schedule;
    const CostModel& _costs;
    std::map<Pair, Relation> _relations;
    std::size_t _attempts = 0;
};

} // namespace jcl::plan
