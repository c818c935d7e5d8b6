#pragma once

#include <jcl/protocol/Interval.h>

#include <CL/cl.h>

#include <functional>
#include <memory>
#include <vector>

namespace jcl::engine {
class TaskHandle;
}

namespace jcl::icd {

using TaskHandles = std::vector<std::shared_ptr<engine::TaskHandle>>;

/// The application's own memory that a command touches. The engine does not know of it.
struct HostUse {
    protocol::Interval addresses;
    bool writes = false;
    std::shared_ptr<std::byte> owner = {}; ///< Keeps memory that the driver has lent, until the command ends.

    static HostUse of(const void* first, std::uint64_t size, bool written) {
        const auto address = reinterpret_cast<std::uintptr_t>(first);
        return {{address, address + size}, written};
    }
    [[nodiscard]] bool conflicts(const HostUse& other) const {
        return (writes || other.writes) && addresses.overlaps(other.addresses);
    }
};

/// An enqueued call whose arguments have been checked.
struct Command {
    cl_command_type type;
    /// Puts its tasks into the engine's log, and adds their receipts. It holds what it needs until then.
    std::function<void(TaskHandles&)> start = {};
    HostUse host = {};
    bool timed = false; ///< It is a kernel whose outcome tells when it ran.
    bool shows = false; ///< It is a kernel that keeps its turn, since its profile or what it prints would show that.
    bool slow = false;  ///< Starting it may wait for a device.
    std::shared_ptr<const void> watched = {}; ///< Holds its objects whose destruction the application would see.
};

} // namespace jcl::icd
