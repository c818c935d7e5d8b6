#pragma once

#include <jcl/protocol/Load.h>
#include <jcl/protocol/Status.h>
#include <jcl/system/Clock.h>

#include <cstdint>
#include <string_view>

namespace jcl::worker {

/// Memory that the executors of one device share, where each posts its work for the others to see. An executor that
/// has died or frozen drops off it within a second. Times are seconds of the steady clock. Not thread-safe.
class SharedLoadTable {
public:
    /// For the daemon, which has no place on it. Throws jcl::Error.
    SharedLoadTable();
    /// Which its executors inherit.
    [[nodiscard]] int descriptor() const { return _descriptor; }

    /// Takes a free place for that client, for as long as this process lives. Throws jcl::Error.
    SharedLoadTable(int descriptor, std::string_view client);

    // These are for the worker's status. Long names are cut.
    void count(const protocol::Activity& more);
    void showKernel(std::string_view name);
    void showMemory(std::uint64_t bytes);
    /// Fills in the activity and the clients.
    void describe(protocol::DeviceStatus& device, double now) const;

    /// Must be repeated within a second.
    void post(std::uint64_t launches, double seconds, double now);

    struct View {
        protocol::Load load;    ///< Without its duty.
        double busySeconds = 0; ///< For which the others have had launches, all together and ever.
    };
    [[nodiscard]] View others(double now) const;

private:
    struct Place;
    struct Memory;

    int _descriptor;
    Memory* _memory;
    Place* _own = nullptr;
};

} // namespace jcl::worker
