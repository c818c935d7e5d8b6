#include <tests/support/Network.h>

#include <tests/support/RunCommand.h>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <functional>
#include <sstream>
#include <stdexcept>

namespace jcl::test {
namespace {

void runIn(const Namespace& place, const std::string& script) {
    const Namespace::Visit visit(place);
    const CommandResult result = runCommand({"sh", "-ec", script});
    if (result.status != 0)
        throw std::runtime_error(fmt::format("`{}` failed: {}", script, result.err.substr(0, result.err.find('\n'))));
}

std::optional<std::string> failureOf(const std::function<void()>& attempt) {
    try {
        attempt();
        return std::nullopt;
    } catch (const std::runtime_error& error) {
        return error.what();
    }
}

} // namespace

std::optional<std::string> Network::obstacle() {
    return failureOf([] { Network(1).limit(1000); });
}

std::optional<std::string> Network::obstacleToDropping() {
    return failureOf([] { Network(2).dropOpenings(0, 1); });
}

Network::Network(std::size_t hosts) : _hosts(hosts) {
    runIn(_switch, "ip link add name switch up type bridge");
    for (std::size_t i = 0; i < hosts; ++i) {
        runIn(_switch, fmt::format("ip link add name port{} up master switch type veth peer name uplink netns {}", i,
                                   _hosts[i].path()));
        runIn(_hosts[i],
              fmt::format("ip link set lo up; ip address add {}/24 dev uplink; ip link set uplink up", address(i)));
    }
}

std::string Network::address(std::size_t host) {
    return fmt::format("10.74.20.{}", host + 1);
}

void Network::limit(unsigned megabitsPerSecond) const {
    // The burst is 4 ms of traffic, and no less than the 64 KiB that the kernel hands over at once.
    const std::string bucket = fmt::format("root tbf rate {}mbit burst {}kb latency 20ms", megabitsPerSecond,
                                           std::max(72U, megabitsPerSecond / 2));
    for (std::size_t i = 0; i < _hosts.size(); ++i) {
        runIn(_hosts[i], "tc qdisc replace dev uplink " + bucket);
        runIn(_switch, fmt::format("tc qdisc replace dev port{} {}", i, bucket));
    }
}

void Network::drop(std::size_t from, std::size_t to) const {
    dropIf(to, "ip saddr " + address(from));
}

void Network::dropOpenings(std::size_t from, std::size_t to) const {
    dropIf(to, "ip saddr " + address(from) + " tcp flags & (syn | ack) == syn");
}

void Network::dropSome(std::size_t to, unsigned percent) const {
    dropIf(to, fmt::format("numgen random mod 100 < {}", percent));
}

void Network::closePorts(std::size_t host, unsigned first, unsigned last) const {
    dropIf(host, fmt::format("tcp dport {}-{}", first, last));
}

void Network::heal() const {
    for (const Namespace& host : _hosts)
        runIn(host, "nft flush ruleset");
}

void Network::removeRoute(std::size_t from, std::size_t to) const {
    runIn(_hosts.at(from), "ip route replace unreachable " + address(to));
}

std::uint64_t Network::bytesSent(std::size_t host) const {
    const Namespace::Visit there = visit(host);
    std::ifstream table("/proc/thread-self/net/dev");
    for (std::string line; std::getline(table, line);) {
        if (line.find("uplink:") == std::string::npos)
            continue;
        std::istringstream columns(line.substr(line.find(':') + 1));
        std::array<std::uint64_t, 9> counters{}; // Eight of what was received come first.
        for (std::uint64_t& counter : counters)
            columns >> counter;
        if (columns)
            return counters.back();
    }
    throw std::runtime_error("cannot read the counters of a host's interface");
}

void Network::dropIf(std::size_t to, const std::string& condition) const {
    // On arrival, since a sender would learn of its own firewall's drop.
    runIn(_hosts.at(to), fmt::format("nft 'add table ip faults; "
                                     "add chain ip faults arriving {{ type filter hook input priority 0; }}; "
                                     "add rule ip faults arriving {} drop'",
                                     condition));
}

} // namespace jcl::test
