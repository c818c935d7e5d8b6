#pragma once

#include <jcl/plan/memory/Peers.h>
#include <jcl/plan/memory/WindowTable.h>

namespace jcl::plan {

/// Chooses the holder from which some bytes should come. It prefers, in this order:
///
/// 1. a window at the same location;
/// 2. the client, for a few bytes that no job has changed;
/// 3. a connected peer. That is the one which wrote the bytes or, if several devices need them, the one that should
///    deliver first, given the same task's earlier transfers. So small data spreads along a tree, and large data, in
///    pieces, along a pipeline. A peer whose kernels hold up transfers is passed over if the client has the bytes;
/// 4. the client, and lastly any holder, through the client.
///
/// Bytes that the client holds never cross the network to a device of its own machine.
class Router {
public:
    Router(const PlannerOptions& options, const Members& members, WindowTable& table, Peers& peers,
           const CostModel& costs, const BufferObserver& observer)
        : _clientIsEverywhere(options.clientIsEverywhere), _members(members), _windows(table), _peers(peers),
          _costs(costs), _observer(observer) {}

    /// Returns one of the entry's holders. Unless `spread` is set, the window that wrote the bytes is preferred.
    Window& choose(const Directory::Entry& entry, const Strided& bytes, Location to, TaskId task, bool spread);

    /// Records a transfer to a device, which ends with the instruction `arrival`.
    void booked(const Window& source, const Strided& bytes, DeviceId to, InstructionId arrival, TaskId task);

private:
    /// The seconds for which the task keeps a link busy.
    struct Load {
        double in = 0;
        double out = 0;
    };

    void switchTask(TaskId task);
    [[nodiscard]] double secondsFor(const Strided& bytes) const;
    [[nodiscard]] double arrivalFrom(const Window& source, const Strided& bytes, DeviceId to);

    const bool _clientIsEverywhere;
    const Members& _members;
    WindowTable& _windows;
    Peers& _peers;
    const CostModel& _costs;
    const BufferObserver& _observer;
    TaskId _task;
    double _secondsPerByte = 0;
    std::map<Location, Load> _loads;
    std::map<InstructionId, double> _arrivals;
};

} // namespace jcl::plan
