#pragma once

#include <jcl/protocol/Load.h>

#include <cstdint>

namespace jcl::worker {

/// Memory that the executors of one device share, where each posts its work for the others to see. An executor that
/// has died or frozen drops off it within a second. Times are seconds of the steady clock. Not thread-safe.
class Board {
public:
    /// For the daemon: a descriptor that its executors inherit.
    static int create();

    /// Takes a free place, for as long as this process lives. Throws jcl::Error.
    explicit Board(int descriptor);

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

    Memory* _memory;
    Place* _own = nullptr;
};

} // namespace jcl::worker
