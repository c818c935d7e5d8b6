#pragma once

#include <jcl/plan/policy/GridView.h>
#include <jcl/plan/policy/Suitability.h>

#include <algorithm>

namespace jcl::plan {

/// What a policy may read of one job. `EligibleDevices` keeps it up to date.
class JobView {
public:
    JobView(TaskId id, const std::vector<Claim>& itsClaims, const std::optional<SerialQueue>& itsQueue)
        : task(id), claims(itsClaims), serialQueue(itsQueue) {}

    [[nodiscard]] const Work& work() const { return _work; }
    /// All that the job may use.
    [[nodiscard]] const std::vector<DeviceId>& devices() const { return _devices; }
    /// Those that have built the program and can run the job, by id.
    [[nodiscard]] const std::vector<Candidate>& suitable() const { return _suitable; }
    /// Those that are still building the program.
    [[nodiscard]] const std::vector<DeviceId>& building() const { return _building; }

    /// Null unless the device is suitable.
    [[nodiscard]] const Candidate* find(DeviceId device) const {
        const auto found = std::ranges::lower_bound(_suitable, device, {}, &Candidate::device);
        return found == _suitable.end() || found->device != device ? nullptr : &*found;
    }

    /// Whether the adaptive policy may hand the job out chunk by chunk.
    [[nodiscard]] bool mayRunDynamically(const GridView& grid) const {
        const auto isPresent = [&](DeviceId device) { return grid.members[device].lost.empty(); };
        return std::cmp_less_equal(std::ranges::count_if(_devices, isPresent), grid.options.mostDynamicDevices);
    }

    const TaskId task;
    const std::vector<Claim>& claims;
    const std::optional<SerialQueue>& serialQueue;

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
    Interval reach; ///< The units that the device may come to run, for which new windows are made.
    double expectedSeconds = 0;
    bool speculative = false;              ///< It writes to scratch windows, and nothing waits for it.
    std::vector<Interval> fetchFirst = {}; ///< Units whose results must reach the client before it starts.
    const Layout* layout = nullptr;        ///< The one that it follows, if any.
};

} // namespace jcl::plan
