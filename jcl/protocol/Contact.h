#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace jcl::protocol {

/// How other executors connect to an executor. With no ports, they cannot.
struct Contact {
    std::string host; ///< Numeric, as the client reaches it.
    std::vector<std::uint16_t> ports;
    std::array<std::uint8_t, 32> secret{};
    bool encrypted = true;
    std::string localAddress = {}; ///< As in its `Ticket`.
    bool loopback = false;         ///< `host` is valid only on the client's machine. Not sent.

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & host & ports & secret & encrypted & localAddress;
    }
};

} // namespace jcl::protocol
