#pragma once

#include <tests/support/Namespace.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace jcl::test {

/// Hosts on one switch, each of them and the switch in a namespace of its own. No packet can leave it, and the
/// machine's own interfaces and firewall stay as they are. Failures throw std::runtime_error.
class Network {
public:
    /// Why there can be none here, if so. It needs root, and `ip` and `tc` on PATH.
    static std::optional<std::string> obstacle();

    /// Why `drop` and `dropOpenings` cannot work here, if so. They also need `nft`.
    static std::optional<std::string> obstacleToDropping();

    /// Up to 254 hosts, counted from 0.
    explicit Network(std::size_t hosts);

    /// A host's IPv4 address.
    static std::string address(std::size_t host);

    [[nodiscard]] const Namespace& host(std::size_t index) const { return _hosts.at(index); }

    /// Puts this thread on a host.
    [[nodiscard]] Namespace::Visit visit(std::size_t host) const { return Namespace::Visit(_hosts.at(host)); }

    /// Limits every host's link to this rate, each way.
    void limit(unsigned megabitsPerSecond) const;

    /// From now on, packets from one host to the other vanish.
    void drop(std::size_t from, std::size_t to) const;

    /// The same, for only the packets that open a TCP connection.
    void dropOpenings(std::size_t from, std::size_t to) const;

    /// From now on, a random part of the packets that reach a host vanish.
    void dropSome(std::size_t to, unsigned percent) const;

    /// From now on, packets to these TCP ports of a host vanish.
    void closePorts(std::size_t host, unsigned first, unsigned last) const;

    /// Ends all dropping.
    void heal() const;

    /// From now on, one host has no route to the other, and is told so at once.
    void removeRoute(std::size_t from, std::size_t to) const;

    /// The bytes that a host's interface has sent, with their headers.
    [[nodiscard]] std::uint64_t bytesSent(std::size_t host) const;

private:
    void dropIf(std::size_t to, const std::string& condition) const;

    Namespace _switch;
    std::vector<Namespace> _hosts;
};

} // namespace jcl::test
