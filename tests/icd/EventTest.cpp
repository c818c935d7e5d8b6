// Queues, events, threads, and the loss of a device.

#include <tests/icd/Platform.h>

#include <csignal>
#include <future>
#include <sys/wait.h>
#include <thread>
#include <utility>

namespace jcl::test {
namespace {

using Events = TwoDevices;
using testing::ElementsAre;

cl_int statusOf(const cl::Event& event) {
    return event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>();
}

TEST_F(Events, AUserEventHoldsOnlyThoseThatFollowIt) {
    const cl::Buffer shared = bufferOf({1});
    cl::UserEvent dependencies(context);
    step(queues[0], shared, 10, 0, {dependencies});
    const cl::Event behind = step(queues[0], shared, 1, 5);
    step(queues[1], shared, 1, 2).wait(); // enqueued last, on the same buffer
    EXPECT_EQ(statusOf(behind), CL_QUEUED);
    dependencies.setStatus(CL_COMPLETE);
    EXPECT_CODE(CL_INVALID_OPERATION, dependencies.setStatus(CL_COMPLETE));
    EXPECT_THAT(contentsOf(shared), ElementsAre(35));
}

TEST_F(Events, AFailedUserEventFailsAllThatFollowAndRunsNone) {
    const cl::Buffer buffer = bufferOf({1});
    cl::UserEvent dependencies(context);
    cl::Event last = dependencies;
    for (int i = 0; i < 20'000; ++i)
        last = step(queues[i % 2], buffer, 1, 1, {last});
    dependencies.setStatus(-77);
    EXPECT_CODE(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, last.wait());
    EXPECT_EQ(statusOf(dependencies), -77);
    EXPECT_LT(statusOf(last), 0);
    cl_int value = 0;
    const std::vector failed{last};
    EXPECT_CODE(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                queues[0].enqueueReadBuffer(buffer, CL_TRUE, 0, 4, &value, &failed));
    EXPECT_THAT(contentsOf(buffer), ElementsAre(1));
}

TEST_F(Events, OutOfOrderCommandsPassEachOtherButNoBarrier) {
    const cl::CommandQueue queue(context, devices[0], CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    const cl::Buffer buffer = bufferOf({1});
    cl::UserEvent dependencies(context);
    step(queue, buffer, 10, 0, {dependencies});
    cl::Event marker;
    queue.enqueueMarkerWithWaitList(nullptr, &marker);
    step(queue, buffer, 1, 2).wait();
    queue.enqueueBarrierWithWaitList();
    const cl::Event behind = step(queue, buffer, 1, 5);
    EXPECT_GT(statusOf(marker), CL_COMPLETE);
    EXPECT_EQ(statusOf(behind), CL_QUEUED);
    dependencies.setStatus(CL_COMPLETE);
    queue.finish();
    EXPECT_EQ(statusOf(marker), CL_COMPLETE);
    EXPECT_THAT(contentsOf(buffer), ElementsAre(35));
}

TEST_F(Events, CallbacksComeInOrderAndMayCallTheDriver) {
    struct Seen {
        cl::CommandQueue queue;
        cl::Buffer buffer;
        Ints statuses = {};
        std::promise<cl_int> value = {};
    } seen{queues[1], bufferOf({4})};
    cl::UserEvent dependencies(context);
    cl::Event event = step(queues[0], seen.buffer, 2, 0, {dependencies});
    for (const cl_int status : {CL_COMPLETE, CL_SUBMITTED, CL_RUNNING}) {
        event.setCallback(
            status,
            [](cl_event, cl_int reached, void* data) {
                Seen& own = *static_cast<Seen*>(data);
                own.statuses.push_back(reached);
                if (cl_int value = 0; reached == CL_COMPLETE &&
                                      own.queue.enqueueReadBuffer(own.buffer, CL_TRUE, 0, 4, &value) == CL_SUCCESS)
                    own.value.set_value(value);
            },
            &seen);
    }
    dependencies.setStatus(CL_COMPLETE); // and no flush
    EXPECT_EQ(seen.value.get_future().get(), 8);
    EXPECT_THAT(seen.statuses, ElementsAre(CL_SUBMITTED, CL_RUNNING, CL_COMPLETE));
}

TEST_F(Events, AKernelIsSeenRunningAndFinishWaitsForItsCallback) {
    cl::KernelFunctor<cl::Buffer, cl_uint> spin(program, "spin");
    cl::Event first = spin({queues[0], 1}, bufferOf({3}), 200'000'000);
    const cl::Event second = spin({queues[0], 1}, bufferOf({3}), 1);
    while (statusOf(second) == CL_QUEUED) // on the virtual device, a launch may wait for jclc
        std::this_thread::yield();
    const cl_int behind = statusOf(second);
    if (const cl_int ahead = statusOf(first); ahead != CL_COMPLETE) {
        EXPECT_EQ(ahead, CL_RUNNING);
        EXPECT_EQ(behind, CL_SUBMITTED);
    }
    static std::atomic<bool> called = false;
    first.setCallback(CL_COMPLETE, [](cl_event, cl_int, void*) {
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
        called = true;
    });
    queues[0].finish();
    EXPECT_TRUE(called);
}

TEST_F(Events, CallsInAForkedChildFailAtOnce) {
    const auto finish = [&] {
        alarm(20);
        _exit(codeOf([&] { step(queues[0], bufferOf({1}), 1, 1).wait(); }) == CL_OUT_OF_RESOURCES ? 0 : 1);
    };
    EXPECT_EXIT(finish(), testing::ExitedWithCode(0), "forked after its parent");
}

TEST_F(Events, AForkedChildHasItsOwnCopyOfAMap) {
    constexpr std::size_t words = 1 << 18;
    const cl::Buffer buffer = bufferOf(Ints(words, 7));
    auto* mapped = static_cast<cl_uint*>(queues[0].enqueueMapBuffer(buffer, CL_TRUE, CL_MAP_WRITE, 4, 4 * (words - 1)));
    const pid_t child = fork();
    if (child == 0)
        _exit(std::exchange(mapped[0], 1) == 7 && mapped[words - 2] == 7 ? 0 : 1);
    mapped[words - 2] = 8;
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
    EXPECT_EQ(mapped[0], 7U);
    queues[0].enqueueUnmapMemObject(buffer, mapped);
}

TEST_F(Events, ProfilesOfTwoDevicesLieOnOneClock) {
    std::vector<cl::CommandQueue> timed;
    timed.reserve(devices.size());
    for (const cl::Device& device : devices)
        timed.emplace_back(context, device, CL_QUEUE_PROFILING_ENABLE);
    cl::KernelFunctor<cl::Buffer, cl_uint> spin(program, "spin");
    std::vector<cl::Event> chain{step(timed[0], bufferOf({0}), 1, 1)};
    for (int i = 0; i < 12; ++i) // they share no data
        chain.push_back(spin({timed[i / 3 % 2], chain.back(), 1}, bufferOf({3}), i == 7 ? 20'000'000 : 10));
    chain.back().wait();

    cl_ulong clock = 0;
    for (const cl::Event& event : chain) {
        const std::array times{event.getProfilingInfo<CL_PROFILING_COMMAND_QUEUED>(),
                               event.getProfilingInfo<CL_PROFILING_COMMAND_SUBMIT>(),
                               event.getProfilingInfo<CL_PROFILING_COMMAND_START>(),
                               event.getProfilingInfo<CL_PROFILING_COMMAND_END>()};
        EXPECT_TRUE(std::ranges::is_sorted(times));
        EXPECT_GE(times[2], clock);
        clock = times[3];
        if (&event == &chain[8]) { // no core makes ten dependent products in a nanosecond
            EXPECT_GT(times[3] - times[2], 2'000'000U);
        }
    }
    const cl::Event untimed = step(queues[0], bufferOf({0}), 1, 1);
    untimed.wait();
    EXPECT_CODE(CL_PROFILING_INFO_NOT_AVAILABLE, untimed.getProfilingInfo<CL_PROFILING_COMMAND_END>());
}

TEST_F(Events, KernelsPrintOnTheClientInTheirOrder) {
    cl::KernelFunctor<cl::Buffer> say(built("kernel void say(global int* x) { printf(\"%d;\", *x); }"), "say");
    testing::internal::CaptureStdout();
    say({queues[0], 1}, bufferOf(Ints(4'000'000, 1))); // which must wait for its data
    const cl::Event second = say({queues[0], 1}, bufferOf({2}));
    say({queues[1], second, 1}, bufferOf({3})).wait();
    EXPECT_EQ(testing::internal::GetCapturedStdout(), "1;2;3;");
}

TEST_F(Events, ManyThreadsShareQueuesAndABuffer) {
    const cl::Buffer counter = bufferOf({0});
    std::vector<std::jthread> threads;
    threads.reserve(8);
    for (int thread = 0; thread < 8; ++thread) {
        threads.emplace_back([&, thread] {
            for (int i = 0; i < 200; ++i) {
                step(queues[0], counter, 1, 1);
                const cl::Buffer own = bufferOf({thread});
                step(queues[i % 2], own, 1, i).wait();
                EXPECT_THAT(contentsOf(own), ElementsAre(thread + i));
            }
        });
    }
    threads.clear();
    EXPECT_THAT(contentsOf(counter), ElementsAre(1600));
}

/// A context of the first device and one that is about to be lost.
class Loss : public TwoDevices {
protected:
    void lose(std::size_t index, const std::string& body, const std::string& cause,
              const std::function<void()>& meanwhile) {
        const cl::Device hasFailed = allDevices().at(index);
        static std::promise<std::string> told;
        static bool once = false;
        told = {};
        once = false;
        const auto listener = [](const char* cause, const void*, std::size_t, void*) {
            if (!std::exchange(once, true))
                told.set_value(cause);
        };
        context = cl::Context({devices[0], hasFailed}, nullptr, listener);
        queues = {{context, devices[0]}, {context, hasFailed}};
        program = built("kernel void affine(global int* x, int factor, int term) { *x = factor * *x + term; }"
                        "kernel void end(volatile global int* x, global int* readOnly, constant int* c) { " +
                        body + " }");
        const cl::Buffer lost = bufferOf({1});
        const cl::Buffer safe = bufferOf({1}, CL_MEM_READ_ONLY);
        const cl::Buffer constant = bufferOf({2});
        const cl::Event running =
            cl::KernelFunctor<cl::Buffer, cl::Buffer, cl::Buffer>(program, "end")({queues[1], 1}, lost, safe, constant);
        const cl::Event elsewhere = step(queues[0], lost, 1, 1, {running});
        meanwhile();

        EXPECT_CODE(CL_OUT_OF_RESOURCES, queues[1].finish());
        EXPECT_CODE(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, elsewhere.wait());
        EXPECT_EQ(statusOf(running), CL_OUT_OF_RESOURCES);
        EXPECT_THAT(told.get_future().get(), testing::AllOf(testing::HasSubstr(cluster().workers()[index].address()),
                                                            testing::HasSubstr(cause)));
        EXPECT_CODE(CL_OUT_OF_RESOURCES, step(queues[1], safe, 1, 1));
        EXPECT_CODE(CL_OUT_OF_RESOURCES, queues[1].finish());
        EXPECT_CODE(CL_OUT_OF_RESOURCES, std::ignore = contentsOf(lost));
        EXPECT_CODE(CL_DEVICE_NOT_AVAILABLE, cl::Context{hasFailed});
        EXPECT_CODE(CL_BUILD_PROGRAM_FAILURE, std::ignore = built("kernel void other(int x) {}"));
        EXPECT_FALSE(hasFailed.getInfo<CL_DEVICE_AVAILABLE>());

        queues[0].enqueueFillBuffer(lost, 5, 0, 4);
        step(queues[0], lost, 2, 0);
        EXPECT_THAT(contentsOf(lost), ElementsAre(10));
        EXPECT_THAT(contentsOf(safe), ElementsAre(1));
        EXPECT_THAT(contentsOf(constant), ElementsAre(2));
    }
};

TEST_F(Loss, OfAWorkerFailsItsEventsAndLaterCalls) {
    lose(2, "while (*x) *x = 1;", "", [] { kill(cluster().workers()[2].pid(), SIGKILL); });
}

TEST_F(Loss, ByAKernelThatCrashesIsTheSame) {
    lose(3, "for (long i = 0; *x || 1; i += 1 << 20) x[i] = 1;", "crashed (Segmentation fault) in kernel 'end'", [] {});
}

} // namespace
} // namespace jcl::test
