#pragma once

#include <jcl/protocol/Load.h>
#include <jcl/protocol/Status.h>
#include <jcl/system/Clock.h>

#include <cstdint>
#include <string_view>

namespace jcl::worker {

/// A table in shared memory, in which each executor of one device posts its load for the others. The load of a dead or
/// frozen executor expires within a second. Times are seconds of the steady clock. Not thread-safe.
class SharedLoadTable {
public:
    /// Creates the table for the daemon, which has no slot in it. Throws jcl::Error.
    SharedLoadTable();
    /// The file descriptor that the executors inherit.
    [[nodiscard]] int descriptor() const { return _descriptor; }

    /// Opens the table in an executor, and takes a free slot until the process ends. Throws jcl::Error.
    SharedLoadTable(int descriptor, std::string_view client);

    // These are for the worker's status. Long names are cut.
    void count(const protocol::Activity& more);
    void showKernel(std::string_view name);
    void showMemory(std::uint64_t bytes);
    /// Fills in the activity and the clients.
    void describe(protocol::DeviceStatus& device, double now) const;

    /// Posts this client's pending launches and their expected seconds. Expires unless repeated within a second.
    void post(std::uint64_t launches, double seconds, double now);

    struct View {
        protocol::Load load;    ///< `duty` is not set.
        double busySeconds = 0; ///< The total time for which other clients have ever had pending launches.
    };
    [[nodiscard]] View others(double now) const;

private:
    struct Slot;
    struct Memory;

    int _descriptor;
    Memory* _memory;
    Slot* _own = nullptr;
};

} // namespace jcl::worker
