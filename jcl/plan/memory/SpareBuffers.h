#pragma once

#include <jcl/plan/memory/WindowTable.h>

namespace jcl::plan {

/// The planner's own buffers. A few are kept with their windows, since a GPU takes long to allocate.
class SpareBuffers {
public:
    explicit SpareBuffers(WindowTable& table) : _table(table) {}

    /// A buffer with any contents, for use mostly on that device.
    BufferId take(DeviceId device, std::uint64_t size);

    /// A new buffer, which is the caller's to drop.
    BufferId make(std::uint64_t size);

    /// Instructions that use it may still be in flight.
    void giveBack(DeviceId device, BufferId buffer);

    /// The windows that the kept buffers have on devices.
    [[nodiscard]] std::size_t windows() const;

private:
    WindowTable& _table;
    std::map<DeviceId, std::vector<BufferId>> _kept; // the oldest first
};

} // namespace jcl::plan
