#include <jcl/executor/Staging.h>

#include <gtest/gtest.h>

namespace jcl::executor {
namespace {

TEST(Staging, NeverWaitsForBlocksThatALostPeerHolds) {
    Driver driver(0, 1);
    driver.info.type = DeviceType::Gpu; // which does not share the host's memory
    Staging staging(driver);
    const WindowPointer window = staging.allocate({{}, {0, 4096}});
    std::vector<DataChannel::Piece> held;
    for (std::uint8_t round = 0; round < 50; ++round) {
        staging.write(*window, {{0, 1}}, std::array{std::byte{round}}.data());
        staging.finishWrites();
        EXPECT_EQ(held.emplace_back(staging.read(window, {{0, 1}}).take()).bytes[0], std::byte{round});
    }
}

} // namespace
} // namespace jcl::executor
