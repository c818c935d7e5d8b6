#include <jcl/ranks/CommandLog.h>

#include <gtest/gtest.h>

#include <algorithm>
#include <array>

namespace jcl::ranks {
namespace {

TEST(CommandLog, NamesTheSameRanksWhicheverTellsItsBytesFirst) {
    std::array<std::size_t, 4> order{0, 1, 2, 3};
    for (bool more = true; more; more = std::ranges::next_permutation(order).found) {
        CommandLog commandLog;
        const std::uint64_t write = commandLog.note(1, "a write of", "4 bytes", true);
        for (const std::size_t rank : order) {
            EXPECT_FALSE(commandLog.bytesDiffer());
            commandLog.compare({.written = {{write, rank < 2 ? 9 : rank}}}, rank, order.size());
        }
        EXPECT_TRUE(commandLog.bytesDiffer());
        EXPECT_EQ(commandLog.firstDifference({order.size(), commandLog.entries()}),
                  "the ranks differ at command 1: a write of 4 bytes has other bytes on rank 2 than on rank 0");
    }
}

TEST(CommandLog, BlamesOtherBytesBeforeTheCommandsThatFollowFromThem) {
    CommandLog commandLog;
    const std::uint64_t write = commandLog.note(1, "a write of", "4 bytes", true);
    commandLog.compare({.written = {{write, 7}}}, 0, 3);
    commandLog.compare({.written = {{write, 8}}}, 2, 3);
    std::vector all(3, commandLog.entries());
    for (std::uint64_t rank = 0; rank < all.size(); ++rank)
        all[rank].push_back({rank, "a launch"});
    EXPECT_EQ(commandLog.firstDifference(all),
              "the ranks differ at command 1: a write of 4 bytes has other bytes on rank 2 than on rank 0");
}

} // namespace
} // namespace jcl::ranks
