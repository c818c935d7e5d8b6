#pragma once

#include <jcl/plan/policy/GridView.h>
#include <jcl/plan/policy/Suitability.h>

#include <algorithm>

namespace jcl::plan {

/// The read-only view of one job that a policy gets. `EligibleDevices` keeps it up to date.
class JobView {
public:
    JobView(const GridView& grid, TaskId id, const Claims& itsClaims, const std::optional<SerialQueue>& itsQueue)
        : task(id), claims(itsClaims), serialQueue(itsQueue), submittedAt(grid.clock.now),
          afterWait(grid.policies.unfinishedCommands == 0) {}

    [[nodiscard]] const Work& work() const { return _work; }
    /// All devices that the job may use.
    [[nodiscard]] const std::vector<DeviceId>& devices() const { return _devices; }
    /// The devices that have built the program and can run the job, sorted by id.
    [[nodiscard]] const std::vector<Candidate>& suitable() const { return _suitable; }
    /// The devices that are still building the program.
    [[nodiscard]] const std::vector<DeviceId>& building() const { return _building; }

    /// Null unless the device is suitable.
    [[nodiscard]] const Candidate* find(DeviceId device) const {
        const auto found = std::ranges::lower_bound(_suitable, device, {}, &Candidate::device);
        return found == _suitable.end() || found->device != device ? nullptr : &*found;
    }

    /// Whether all of the job must run on one device, as far as is known now.
    [[nodiscard]] bool isWhole() const { return _work.units == 1 || !_work.call->whyWhole.empty(); }

    /// Whether the job has few enough devices for the adaptive policy to schedule it dynamically.
    [[nodiscard]] bool mayRunDynamically(const GridView& grid) const {
        const auto isPresent = [&](DeviceId device) { return grid.members[device].isPresent(); };
        return std::cmp_less_equal(std::ranges::count_if(_devices, isPresent), grid.options.mostDynamicDevices);
    }

    /// Whether other jobs have used a buffer that this one writes since the application last did. Its results are then
    /// likely for another job. Only valid until the job is planned.
    [[nodiscard]] bool continuesWork(const GridView& grid) const {
        return std::ranges::any_of(claims, [&](const Claim& claim) {
            return claim.writes && grid.policies.hints(claim.buffer).jobsSinceHostAccess > 0;
        });
    }

    const TaskId task;
    const Claims& claims;
    const std::optional<SerialQueue>& serialQueue;
    const double submittedAt;
    const bool afterWait; ///< All earlier commands had ended by then.

protected:
    Work _work;
    std::vector<DeviceId> _devices;
    std::vector<DeviceId> _building;
    std::vector<Candidate> _suitable;
};

/// Some units of a job for one launch on one device.
struct Chunk {
    Candidate candidate;
    Interval span;
    Interval reach; ///< The units that the device may later run. New windows are made to cover them.
    double expectedSeconds = 0;
    bool speculative = false;              ///< It writes to scratch windows, and nothing waits for it.
    std::vector<Interval> fetchFirst = {}; ///< Units whose results must reach the client before it starts.
    const Layout* layout = nullptr;        ///< The layout that the chunk follows, if any.
};

} // namespace jcl::plan
