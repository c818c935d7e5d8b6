// What a worker does with connections that lack the key, on all of its ports.

#include <jcl/jcl.h>
#include <tests/support/NetworkCluster.h>

#include <Poco/Net/NetException.h>
#include <Poco/Net/StreamSocket.h>
#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

namespace jcl::test {
namespace {

using namespace std::string_literals;

std::vector<std::uint16_t> listeningPorts(const Network& network, std::size_t host) {
    const Namespace::Visit there = network.visit(host);
    std::ifstream table("/proc/thread-self/net/tcp");
    std::vector<std::uint16_t> ports;
    for (std::string line; std::getline(table, line);) {
        std::string number;
        std::string local;
        std::string remote;
        std::string state;
        std::istringstream(line) >> number >> local >> remote >> state;
        if (state == "0A")
            ports.push_back(static_cast<std::uint16_t>(std::stoul(local.substr(local.find(':') + 1), nullptr, 16)));
    }
    return ports;
}

/// How ZeroMQ's protocol begins.
std::string greetingFor(std::string mechanism) {
    mechanism.resize(52);
    return "\xff\0\0\0\0\0\0\0\0\x7f\x03\x01"s + mechanism;
}

/// All that comes until the other side hangs up.
std::string rest(Poco::Net::StreamSocket& socket) {
    std::string all;
    socket.setReceiveTimeout(Poco::Timespan(20, 0));
    try {
        for (char byte = 0; socket.receiveBytes(&byte, 1) == 1;)
            all += byte;
    } catch (const Poco::Net::ConnectionResetException&) {
        return all;
    }
    return all;
}

TEST(Strangers, LearnNothingAndStarveNobodyOnAnyPort) {
    if (const auto obstacle = Network::obstacle())
        GTEST_SKIP() << *obstacle;
    const NetworkCluster cluster({{}, {.arguments = {"--encrypt=control"}}});
    const Kernel kernel = Program::fromSource("kernel void k(global int* x) { ++x[get_global_id(0)]; }").kernel("k");
    const auto expectServed = [&](const Grid& grid) {
        const Buffer<int> data(std::vector(100'000, 1));
        grid.submit(Job(kernel).range(data.size()).args(inOut(data, slice())).balance(even()));
        EXPECT_TRUE(data.read() == std::vector(100'000, 2));
        EXPECT_EQ(grid.report().devices().size(), 2U);
        EXPECT_EQ(grid.report().rollbacks(), 0U);
    };
    const Grid before = Grid::open(cluster.options());

    const std::string hugeFrame = "\x06\0\0\0\0\x03\0\0\0"s;
    const std::vector<std::string> openings{"", "GET / HTTP/1.0\r\n\r\n", greetingFor("NULL") + "\x04\x06\x05READY",
                                            greetingFor("CURVE") + hugeFrame,
                                            greetingFor("PLAIN") + "\x04\x0c\x05HELLO\x03jcl\x01x"};
    std::vector<Poco::Net::StreamSocket> flood;
    for (const std::size_t host : {0, 1}) {
        const std::vector<std::uint16_t> ports = listeningPorts(cluster.network(), host);
        EXPECT_GE(ports.size(), 4U); // the daemon's, and an executor's for control, for bulk and for peers
        for (std::size_t i = 0; i < 400; ++i) {
            const std::string& opening = openings[i / ports.size() % openings.size()];
            flood.emplace_back(Poco::Net::SocketAddress(Network::address(host), ports[i % ports.size()]));
            flood.back().sendBytes(opening.data(), static_cast<int>(opening.size()));
        }
    }
    expectServed(before);
    expectServed(Grid::open(cluster.options().set("require", "all")));

    constexpr std::size_t refusalBytes = 12; // the command ERROR, with the status 400
    for (Poco::Net::StreamSocket& socket : flood)
        ASSERT_LE(rest(socket).size(), greetingFor("").size() + refusalBytes);
    expectServed(before);
}

} // namespace
} // namespace jcl::test
