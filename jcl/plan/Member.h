#pragma once

#include <jcl/plan/Outcome.h>

#include <deque>

namespace jcl::plan {

/// A device of the grid.
struct Member {
    DeviceInfo info;
    std::string lost = {};       ///< Why, if it is.
    std::size_t strayChunks = 0; ///< Tentative ones that still run although nobody waits for them.
    Tally total = {};

    /// The memory that windows may take. The driver needs some too.
    [[nodiscard]] std::uint64_t budget() const { return info.memoryBytes - (info.memoryBytes / 16); }
};

/// By `DeviceId`.
class Members {
public:
    [[nodiscard]] Member& operator[](DeviceId device) { return _members.at(device.value); }
    [[nodiscard]] const Member& operator[](DeviceId device) const { return _members.at(device.value); }
    [[nodiscard]] std::size_t size() const { return _members.size(); }

    DeviceId add(DeviceInfo info) {
        _members.push_back({std::move(info)});
        return {_members.size() - 1};
    }

private:
    std::deque<Member> _members; // whose addresses stay
};

} // namespace jcl::plan
