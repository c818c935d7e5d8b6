#pragma once

#include <cstdint>

namespace jcl::protocol {

/// What a device's other clients are doing with it.
struct Load {
    std::uint64_t clients = 0;
    std::uint64_t launches = 0; ///< The launches that they have queued.
    std::uint64_t busy = 0;     ///< The clients that have queued any.
    double seconds = 0;         ///< The expected time of those launches.
    double duty = 0;            ///< How many of the clients have been busy recently, on average.

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & clients & launches & busy & seconds & duty;
    }
};

} // namespace jcl::protocol
