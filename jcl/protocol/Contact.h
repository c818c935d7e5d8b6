#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace jcl::protocol {

/// How other executors reach one. With no ports, they cannot.
struct Contact {
    std::string host; ///< Numeric, as the client reaches it.
    std::vector<std::uint16_t> ports;
    std::array<std::uint8_t, 32> secret{};
    bool encrypted = true;
    bool loopback = false; ///< The host means something only on the client's machine. It does not travel.

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & host & ports & secret & encrypted;
    }
};

} // namespace jcl::protocol
