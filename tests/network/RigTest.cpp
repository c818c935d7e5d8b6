// The rig itself: a fault that did nothing would let the tests on it pass for the wrong reason.

#include <tests/support/Network.h>

#include <Poco/Net/NetException.h>
#include <Poco/Net/ServerSocket.h>
#include <Poco/Net/StreamSocket.h>
#include <gtest/gtest.h>

namespace jcl::test {
namespace {

class Rig : public testing::Test {
protected:
    void SetUp() override {
        for (const auto check : {Network::obstacle, Network::obstacleToDropping})
            if (const auto obstacle = check())
                GTEST_SKIP() << *obstacle;
        network.emplace(3);
    }

    /// What becomes of an attempt to connect.
    [[nodiscard]] std::string attempt(std::size_t from, std::size_t to) const {
        const Namespace::Visit server = network->visit(to);
        const Poco::Net::ServerSocket listener(Poco::Net::SocketAddress(Network::address(to), 0));
        const Namespace::Visit client = network->visit(from);
        try {
            Poco::Net::StreamSocket().connect(listener.address(), Poco::Timespan(0, 300'000));
            return "connected";
        } catch (const Poco::TimeoutException&) {
            return "silence";
        } catch (const Poco::Net::NetException&) {
            return "refused";
        }
    }

    std::optional<Network> network;
};

TEST_F(Rig, DropsOnlyBetweenTheNamedHosts) {
    network->drop(0, 1);
    EXPECT_EQ(attempt(0, 1), "silence");
    EXPECT_EQ(attempt(1, 0), "silence");
    EXPECT_EQ(attempt(0, 2), "connected");
    EXPECT_EQ(attempt(2, 1), "connected");
}

TEST_F(Rig, DropsOpeningsInOneDirection) {
    network->dropOpenings(0, 1);
    EXPECT_EQ(attempt(0, 1), "silence");
    EXPECT_EQ(attempt(1, 0), "connected");
}

TEST_F(Rig, RemovesARoute) {
    network->removeRoute(0, 1);
    EXPECT_EQ(attempt(0, 1), "refused");
    EXPECT_EQ(attempt(0, 2), "connected");
}

} // namespace
} // namespace jcl::test
