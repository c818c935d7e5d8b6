#include <tests/api/LocalGrid.h>

#include <latch>
#include <thread>

namespace jcl::test {
namespace {

using namespace std::chrono_literals;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using Jobs = LocalGrid;

TEST_F(Jobs, ReportWhoRanWhatAndTheBytesMoved) {
    const Buffer<int> data(counting(1024));
    const Report report = grid.submit(add(1, data).group(64).balance(proportional({3, 1}))).get();
    EXPECT_EQ(data.read(), counting(1024, 1));
    ASSERT_EQ(report.devices().size(), 2U);
    EXPECT_EQ(report.devices()[0].items(), 768U);
    EXPECT_EQ(report.devices()[0].bytesIn(), 0U);
    EXPECT_EQ(report.devices()[1].items(), 256U);
    EXPECT_EQ(report.devices()[1].bytesIn(), 1024U);
    EXPECT_GT(report.devices()[1].busySeconds(), 0);
    EXPECT_EQ(grid.report().devices()[1].bytesOut(), 1024U);
}

TEST_F(Jobs, ReportTheTimeOfAKernelThatHasBecomeSlow) {
    const Buffer<int> data(1);
    const auto spin = [&](unsigned rounds) {
        return grid.submit(Job(basics.kernel("spin")).range(1).args(rounds, inOut(data, slice())).on(pocl)).get();
    };
    for (int i = 0; i < 40; ++i)
        spin(1);
    const Report slow = spin(1U << 27);
    EXPECT_GT(slow.devices()[0].busySeconds(), slow.seconds() / 20);
}

TEST_F(Jobs, AFetchCallsBackOnceTheBytesAreHere) {
    const Buffer<int> data(counting(100));
    grid.submit(add(5, data).on(oclgrind));
    const Future fetch = data.fetchBytes(40, 8);
    const auto called = std::make_shared<std::latch>(2);
    fetch.whenEnded([called] { called->count_down(); });
    fetch.get();
    fetch.whenEnded([called] { called->count_down(); });
    called->wait();
    EXPECT_EQ(grid.report().devices()[1].bytesToClient(), 8U);
    std::vector<int> part(2);
    data.read(part, 10);
    EXPECT_THAT(part, ElementsAre(15, 16));
}

TEST_F(Jobs, ReadsAndWritesTakeTheirTurns) {
    Buffer<int> data(counting(100));
    const Buffer<int> copy(100);
    Job job = add(5, data);
    grid.submit(job);
    job.arg(0, 1000); // after the snapshot
    grid.submit(Job(basics.kernel("copy")).range(100).args(in(data, slice()), overwrite(copy, slice())).on(oclgrind));
    data.write(std::vector{-1, -2}, 49);
    grid.submit(job);
    EXPECT_EQ(copy.read(), counting(100, 5));
    std::vector<int> part(4);
    data.read(part, 48);
    EXPECT_THAT(part, ElementsAre(1053, 999, 998, 1056));
}

TEST_F(Jobs, LeaveAloneWhatTheirRangeDoesNotReach) {
    const Buffer<int> data(counting(9));
    grid.submit(add(10, data).range(4).offset(3));
    grid.submit(add(10, data).range(0)).get();
    EXPECT_THAT(data.read(), ElementsAre(0, 1, 2, 13, 14, 15, 16, 7, 8));
}

TEST_F(Jobs, WithABufferWrittenWholeRunUnsplitAndSayWhy) {
    const Buffer<int> data(counting(500));
    const Report report = grid.submit(add(1, data).arg(1, inOut(data))).get();
    EXPECT_EQ(data.read(), counting(500, 1));
    EXPECT_EQ(report.devices()[0].chunks() + report.devices()[1].chunks(), 1U);
    EXPECT_THAT(report.devices()[0].leftOut() + report.devices()[1].leftOut(), HasSubstr("it may write all of 'data'"));
}

TEST_F(Jobs, GiveBorrowedMemoryBackAtSyncAndWithTheLastHandle) {
    std::vector<int> memory = counting(301);
    {
        const auto data = Buffer<int>::borrow(std::span(memory).subspan(1)); // not aligned
        grid.submit(add(1, data));
        data.sync();
        EXPECT_EQ(memory[300], 301);
        std::ranges::fill(memory, 7);
        grid.submit(add(1, data));
    }
    EXPECT_EQ(memory[0], 7);
    EXPECT_THAT(std::vector(memory.begin() + 1, memory.end()), Each(8));
}

TEST_F(Jobs, OutliveTheirGridsHandleAndTheirFutures) {
    const Buffer<int> data(counting(64));
    Future future;
    {
        const Grid other = open();
        other.submit(add(1, data));
        future = other.submit(add(1, Buffer<int>(64)));
    }
    EXPECT_EQ(data.read(), counting(64, 1));
    EXPECT_EQ(future.get().devices()[0].items(), 32U);
    EXPECT_ERROR(grid.submit(add(1, data)), ArgumentError, "another grid");
    EXPECT_ERROR(open().submit(add(1, Buffer<int>(1)).on(pocl)), ArgumentError, "another grid");
}

TEST_F(Jobs, ThatAreCancelledSpoilWhatTheyWriteUntilItIsOverwritten) {
    Buffer<int> data(1 << 16);
    const Buffer<int> copy(1 << 16);
    const Job copying =
        Job(basics.kernel("copy")).range(data.size()).args(in(data, slice()), out(copy, slice())).on(pocl);
    const Future endless = grid.submit(Job(basics.kernel("spin"))
                                           .range(data.size())
                                           .group(1)
                                           .args(1 << 24, inOut(data, slice()))
                                           .on(pocl)
                                           .balance(chunks(1)));
    const Future dependant = grid.submit(copying);
    while (endless.progress() == 0)
        ASSERT_FALSE(endless.wait(1ms));
    endless.cancel();
    EXPECT_THROW(endless.get(), CancelledError);
    EXPECT_LT(endless.progress(), 1);
    EXPECT_ERROR(dependant.get(), SpoiledError, "cancelled");
    EXPECT_ERROR((void)copy.read(), SpoiledError, "cancelled");

    data.write(counting(data.size()));
    const Future again = grid.submit(Job(copying).arg(1, overwrite(copy, slice())));
    again.wait();
    again.cancel();
    EXPECT_EQ(again.progress(), 1);
    EXPECT_EQ(copy.read(), counting(data.size()));
}

TEST_F(Jobs, MayComeFromManyThreads) {
    const Buffer<int> shared(40);
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
        thread = std::jthread([&] {
            const Buffer<int> own(40);
            for (int i = 1; i <= 20; ++i) {
                grid.submit(add(1, shared).balance(adaptive()));
                grid.submit(add(1, own));
                EXPECT_THAT(own.read(), Each(i));
            }
        });
    }
    threads.clear();
    EXPECT_THAT(shared.read(), Each(80));
}

TEST_F(Jobs, CanBeSharedOutByHand) {
    const Buffer<int> data(counting(4100));
    const Job job = add(1, data).range(4096).offset(4).group(4).balance(adaptive());
    const std::vector<Share> shares = grid.shares(job);
    EXPECT_EQ(data.read(), counting(4100));
    ASSERT_EQ(shares.size(), 2U);
    EXPECT_EQ(shares[0].offset(), 4U);
    EXPECT_EQ(shares[1].offset() + shares[1].size(), 4100U);
    for (const Share& share : shares)
        grid.submit(Job(job).on(share.device()).offset(share.offset()).range(share.size()));
    std::vector<int> rest(4096);
    data.read(rest, 4);
    EXPECT_EQ(rest, counting(4096, 5));
}

TEST_F(Jobs, LeaveNoCopyOfBorrowedMemoryBehindWhenOnlyMeasured) {
    std::vector<int> memory(4096);
    const auto data = Buffer<int>::borrow({memory.data(), memory.size()});
    const Buffer copy(memory);
    const Job job = Job(basics.kernel("copy")).range(4096).args(in(data), out(copy, slice()));
    EXPECT_FALSE(grid.shares(job).empty());
    std::ranges::fill(memory, 5);
    std::uint64_t items = 0;
    for (const DeviceReport& part : grid.submit(Job(job).balance(even())).get().devices())
        items += part.items();
    EXPECT_EQ(items, 4096U);
    EXPECT_THAT(copy.read(), Each(5));
}

TEST_F(Jobs, WithAFarLargerArgumentAreNotTakenForShort) {
    const Job job = Job(basics.kernel("spin")).range(1024).group(1).args(1, inOut(Buffer<int>(1024), slice())).on(pocl);
    grid.submit(job).get();
    EXPECT_GT(grid.submit(Job(job).arg(0, 10000)).get().devices()[0].chunks(), 2U);
}

TEST_F(Jobs, NameAPolicyThatMakesNoSense) {
    for (const char* text : {"", "Even", "chunks:", "chunks:-1", "proportional:", "proportional:1,,2"})
        EXPECT_ERROR(Policy::parse(text), ArgumentError, "is no policy");
    EXPECT_ERROR(Policy::parse("proportional:0,0"), ArgumentError, "not all 0");
    EXPECT_ERROR(grid.submit(add(1, Buffer<int>(4)).balance(proportional({1}))), ArgumentError,
                 "a speed for each device");
    EXPECT_ERROR(grid.submit(Job()), ArgumentError, "empty");
}

} // namespace
} // namespace jcl::test
