#pragma once

#include <jcl/plan/memory/WindowTable.h>

namespace jcl::plan {

/// Provides the planner's own buffers. A few are kept for reuse with their windows, since GPUs allocate slowly.
class SpareBuffers {
public:
    SpareBuffers(const Members& members, WindowTable& table) : _members(members), _windows(table) {}

    /// A buffer that devices see as zeros, for use mostly on that device.
    BufferId take(DeviceId device, std::uint64_t size);

    /// Instructions that use the buffer may still be pending.
    void giveBack(DeviceId device, BufferId buffer);

    /// How many windows the kept buffers have on devices.
    [[nodiscard]] std::size_t windows() const;

private:
    const Members& _members;
    WindowTable& _windows;
    std::map<DeviceId, std::vector<BufferId>> _kept; // the oldest first
};

} // namespace jcl::plan
