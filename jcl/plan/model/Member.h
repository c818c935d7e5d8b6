#pragma once

#include <jcl/plan/geometry/Names.h>
#include <jcl/protocol/DeviceClock.h>
#include <jcl/protocol/Load.h>

#include <deque>

namespace jcl::plan {

/// A device of the grid.
struct Member {
    DeviceInfo info;
    Contact contact;
    std::string whyAbsent = {};     ///< Why it takes no more work; empty while it does.
    std::size_t orphanedChunks = 0; ///< Speculative chunks that still run although nobody waits for them.
    DeviceStats total = {};
    Load load = {};
    DeviceClock clock = {};
    bool dismissed = false;     ///< The planner has asked to end its executor.
    bool lost = false;          ///< Its executor has ended. A member that is absent but not lost is leaving.
    std::uint64_t withheld = 0; ///< Bytes taken off `info.memoryBytes` because an allocation failed.

    [[nodiscard]] bool isPresent() const { return whyAbsent.empty(); }

    /// Reports that allocation failed with `bytes` of windows in all. The planner then assumes less memory.
    void refuses(std::uint64_t bytes) {
        constexpr std::uint64_t leastUseful = 1 << 20;
        const std::uint64_t left = std::min(bytes, info.memoryBytes) / 4 * 3;
        withheld += info.memoryBytes - (left < leastUseful ? 0 : left);
        info.memoryBytes = left < leastUseful ? 0 : left;
    }

    /// The most seconds that a launch should take, for the sake of the device's owner and other clients; 0 is no limit.
    [[nodiscard]] double longestChunk() const {
        constexpr double fairSliceSeconds = 0.05; // the limit while the device has other clients
        const bool ownersIsShorter = info.longestChunk > 0 && info.longestChunk < fairSliceSeconds;
        return load.clients == 0 || ownersIsShorter ? info.longestChunk : fairSliceSeconds;
    }

    /// The failure that the member's loss causes in a task. With an empty `task`, it applies to every task.
    [[nodiscard]] FailurePointer loss(TaskId task, std::optional<DeviceId> device = {}) const {
        return makeRecoverable(info.label() + ": " + whyAbsent, task, device);
    }

    /// The memory that scratch windows may take beyond the budget, since they cannot be evicted.
    [[nodiscard]] std::uint64_t reserve() const { return info.memoryBytes / 32; }

    /// The memory that windows may take. The driver needs some too.
    [[nodiscard]] std::uint64_t budget() const { return info.memoryBytes - (2 * reserve()); }
};

/// All devices that have ever joined the grid, by `DeviceId`.
class Members {
public:
    [[nodiscard]] Member& operator[](DeviceId device) { return _members.at(device.value); }
    [[nodiscard]] const Member& operator[](DeviceId device) const { return _members.at(device.value); }
    [[nodiscard]] std::size_t size() const { return _members.size(); }

    /// The members that take work.
    [[nodiscard]] std::vector<DeviceId> present() const {
        std::vector<DeviceId> devices;
        for (DeviceId id; id.value < size(); ++id.value) {
            if ((*this)[id].isPresent())
                devices.push_back(id);
        }
        return devices;
    }

    DeviceId add(const MemberJoined& joined) {
        _members.push_back({joined.info, joined.contact});
        return {_members.size() - 1};
    }

    bool recovers = false;        ///< The work of a lost member runs again on the others.
    double awaitDevicesUntil = 0; ///< Until then, a job that is left with no device waits for one to join.

private:
    std::deque<Member> _members; // a deque, so that addresses stay valid
};

} // namespace jcl::plan
