#pragma once

#include <jcl/plan/Peers.h>
#include <jcl/plan/WindowTable.h>

namespace jcl::plan {

/// Chooses the holder from which some bytes should come.
///
/// Of the peers that hold them, or will, it takes the one from which they should arrive first, given what the same task
/// has asked of each link so far. So small data spreads along a tree, and large data, in pieces, along a pipeline.
class Router {
public:
    Router(const Members& members, WindowTable& table, Peers& peers, const CostModel& costs)
        : _members(members), _table(table), _peers(peers), _costs(costs) {}

    /// One of the entry's holders. Unless the bytes are to `spread`, the device that wrote them comes first.
    Window& choose(const Directory::Entry& entry, Interval bytes, DeviceId to, TaskId task, bool spread);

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

    const Members& _members;
    WindowTable& _table;
    Peers& _peers;
    const CostModel& _costs;
    TaskId _task;
    double _secondsPerByte = 0;
    std::map<DeviceId, Load> _loads;
    std::map<InstructionId, double> _arrivals;
};

} // namespace jcl::plan
