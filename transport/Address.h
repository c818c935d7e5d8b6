#pragma once

#include <cstdint>
#include <string>

namespace jcl::transport {

/// A TCP host and port.
struct Address {
    std::string host;
    std::uint16_t port = 0;

    /// Reads "host", "host:port", "[IPv6]" or "[IPv6]:port". Throws transport::Error.
    static Address parse(const std::string& text, std::uint16_t defaultPort);

    /// This address with its host name resolved to a numeric host. Throws transport::Error for an unknown name.
    [[nodiscard]] Address resolved() const;

    /// Whether the host, which must be numeric, is this machine's loopback.
    [[nodiscard]] bool isLoopback() const;
    /// Whether it is any address of this machine.
    [[nodiscard]] bool isOwn() const;

    /// In the form that `parse` reads.
    [[nodiscard]] std::string text() const;
};

/// The ports on which to listen: the first free one from `first` to `last`. Port 0 lets the system choose.
struct PortRange {
    std::uint16_t first = 0;
    std::uint16_t last = 0;
};

} // namespace jcl::transport
