// What is reported of launches that are not timed. Markers stand in for them.

#include <jcl/executor/ComputeQueue.h>
#include <tests/support/Eventually.h>
#include <tests/support/Mailbox.h>

#include <gtest/gtest.h>

namespace jcl::executor {
namespace {

using namespace std::chrono_literals;

class Timing : public testing::Test {
protected:
    /// The step cannot end before `release`.
    void push(double expectedSeconds) {
        const auto enqueue = [this](const cl::CommandQueue& queue, Events* events) {
            const std::vector<cl::Event> after{_held};
            queue.enqueueMarkerWithWaitList(&after, events != nullptr ? &events->emplace_back() : nullptr);
            ++_enqueued;
        };
        _queue.push({.enqueue = enqueue, .kernel = this, .expectedSeconds = expectedSeconds});
    }

    /// Holds the steps for so long after that many have been enqueued.
    void release(int enqueued, std::chrono::milliseconds delay) {
        _queue.kick();
        EXPECT_TRUE(test::eventually([&] { return _enqueued >= enqueued; }));
        std::this_thread::sleep_for(delay);
        _held.setStatus(CL_COMPLETE);
    }

    /// The seconds that are reported for each of so many steps.
    std::vector<double> await(std::size_t steps) {
        std::vector<double> seconds;
        while (seconds.size() < steps)
            std::ranges::transform(_reports.take(), std::back_inserter(seconds), &protocol::Completion::seconds);
        return seconds;
    }

    static constexpr double brief = 100e-6;

private:
    std::atomic<int> _enqueued = 0;
    const Driver _driver{0, UINT64_MAX};
    cl::UserEvent _held{_driver.context};
    test::Mailbox<std::vector<protocol::Completion>> _reports;
    ComputeQueue _queue{_driver, [this](std::vector<protocol::Completion> all) { _reports.put(std::move(all)); },
                        [] { return false; }};
};

TEST_F(Timing, ReportsLessThanPredictedOfAnUntimedSeriesThatEndsEarly) {
    constexpr int steps = 1000;
    for (int i = 0; i < steps; ++i)
        push(4 * brief);
    release(0, 0ms);
    EXPECT_LT(std::ranges::min(await(steps)), 4 * brief);
}

TEST_F(Timing, BlamesAnUntimedLaunchForEndingLate) {
    push(brief);
    release(1, 20ms);
    EXPECT_GT(await(1).front(), 10 * brief);
}

TEST_F(Timing, BlamesNoneIfALongLaunchBehindItMayHaveHiddenItsEnd) {
    push(brief);
    push(0.02);
    release(2, 20ms);
    EXPECT_EQ(await(2).front(), brief);
}

} // namespace
} // namespace jcl::executor
