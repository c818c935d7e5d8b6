#pragma once

#include <jcl/plan/memory/Schedule.h>
#include <jcl/plan/model/CostModel.h>
#include <jcl/plan/model/Member.h>
#include <jcl/plan/model/PlannerOptions.h>

namespace jcl::plan {

/// Tracks which executors can send directly to each other. Until two are connected, the client relays their data.
class Peers {
public:
    Peers(const PlannerOptions& options, const Members& members, Schedule& schedule, const CostModel& costs)
        : _connected(options.peersAreConnected), _members(members), _schedule(schedule), _costs(costs) {}

    /// Connects the device to the members that joined just before it.
    void joined(DeviceId device);

    /// Connects two devices, unless that was tried. They try alternately: with a short timeout, then a long one.
    void connect(DeviceId first, DeviceId second);

    /// Reports that the `ConnectPeer` from `first` to `second` has ended.
    void connectEnded(DeviceId first, DeviceId second, bool succeeded);

    /// Both devices end their transfers with each other, and never connect again.
    void disconnected(DeviceId first, DeviceId second);
    void lost(DeviceId device);

    [[nodiscard]] bool direct(Location first, Location second) const {
        return any(first) && any(second) && (_connected || stateOf(first.device(), second.device()) == State::Direct);
    }

    /// Whether the location could have any peer.
    [[nodiscard]] bool any(Location location) const {
        return !location.isClient() && (_connected || !_members[location.device()].contact.ports.empty());
    }

    /// The pairs for which every attempt to connect has failed.
    [[nodiscard]] std::vector<std::pair<DeviceId, DeviceId>> unreachable() const;

    /// Whether any attempt to connect is pending.
    [[nodiscard]] bool connecting() const { return _attempts > 0; }

private:
    enum class State : std::uint8_t { Untried, Connecting, Direct, Unreachable, Disconnected };
    using Pair = std::pair<DeviceId, DeviceId>; // the lower first

    struct Relation {
        State state = State::Untried;
        unsigned attempts = 0;
    };

    [[nodiscard]] State stateOf(DeviceId first, DeviceId second) const;
    [[nodiscard]] bool mayConnect(DeviceId initiator, DeviceId target) const;
    void tryNext(DeviceId initiator, DeviceId target);

    const bool _connected;
    const Members& _members;
    Schedule& _schedule;
    const CostModel& _costs;
    std::map<Pair, Relation> _relations;
    std::size_t _attempts = 0;
};

} // namespace jcl::plan
