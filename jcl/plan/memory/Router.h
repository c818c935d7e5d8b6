#pragma once

#include <jcl/plan/memory/Peers.h>
#include <jcl/plan/memory/WindowTable.h>

namespace jcl::plan {

/// Chooses the holder from which some bytes should come.
///
/// Of the peers that hold them, or will, it takes the one from which they should arrive first, given what the same task
/// has asked of each link so far. So small data spreads along a tree, and large data, in pieces, along a pipeline.
class Router {
public:
    Router(const PlannerOptions& options, const Members& members, WindowTable& table, Peers& peers,
           const CostModel& costs, const BufferObserver& observer)
        : _clientIsEverywhere(options.clientIsEverywhere), _members(members), _table(table), _peers(peers),
          _costs(costs), _observer(observer) {}

    /// One of the entry's holders. Unless the bytes are to `spread`, the device that wrote them comes first.
    Window& choose(const Directory::Entry& entry, Interval bytes, Location to, TaskId task, bool spread);

    /// Notes a transfer to a device, which ends with that instruction.
    void booked(const Window& source, Interval bytes, DeviceId to, InstructionId arrival, TaskId task);

private:
    /// The seconds for which the task keeps a link busy.
    struct Load {
        double in = 0;
        double out = 0;
    };

    void turnTo(TaskId task);
    [[nodiscard]] double secondsFor(Interval bytes) const;
    [[nodiscard]] double arrivalFrom(const Window& source, Interval bytes, DeviceId to);

    const bool _clientIsEverywhere;
    const Members& _members;
    WindowTable& _table;
    Peers& _peers;
    const CostModel& _costs;
    const BufferObserver& _observer;
    TaskId _task;
    double _secondsPerByte = 0;
    std::map<Location, Load> _loads;
    std::map<InstructionId, double> _arrivals;
};

} // namespace jcl::plan
