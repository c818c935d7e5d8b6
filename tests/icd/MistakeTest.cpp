// What real programs do that OpenCL leaves undefined or that is rare, and that the vendors' drivers let them do.

#include <tests/icd/Platform.h>

#include <future>
#include <span>

namespace jcl::test {
namespace {

using testing::Each;

class Habits : public TwoDevices {
protected:
    static constexpr cl_int count = 1 << 16; // from this size on, only what a kernel touches travels

    template <class... Arguments>
    cl::Event launch(std::size_t queue, const cl::Program& from, const std::string& name,
                     const Arguments&... arguments) {
        return cl::KernelFunctor<Arguments...>(from, name)({queues[queue], count}, arguments...);
    }
};

TEST_F(Habits, WhatOnlyTheLastWorkItemsReadTravelsToo) {
    const cl::Program made = built(R"(
        kernel void make(global int* x) { x[get_global_id(0)] = get_global_id(0); }
        kernel void use(global int* x, global int* y, int n) { int i = get_global_id(0); y[i] = i == 0 ? x[n - 1] : x[i - 1]; })");
    const cl::Buffer x = bufferOf(Ints(count));
    const cl::Buffer y = bufferOf(Ints(count));
    launch(0, made, "make", x).wait();
    launch(1, made, "use", x, y, count).wait();
    Ints expected = counting(count, -1);
    expected[0] = count - 1;
    EXPECT_TRUE(contentsOf(y) == expected);
}

TEST_F(Habits, AnArgumentMayStayUntouched) {
    const cl::Program made =
        built("kernel void k(global int* x, global int* mask, int on) { x[get_global_id(0)] = on ? *mask : 7; }");
    const cl::Buffer x = bufferOf(Ints(count));
    for (int round = 0; round < 8; ++round)
        launch(1, made, "k", x, cl::Buffer(context, CL_MEM_READ_WRITE, sizeof(cl_int) * count), 0).wait();
    EXPECT_THAT(contentsOf(x), Each(7));
}

TEST_F(Habits, AReadOnlyBufferMayBeWritten) {
    const cl::Program made = built(R"(kernel void k(global const int* to, global const int* from, int n) {
        if (get_global_id(0) < n) ((global int*)to)[get_global_id(0)] = from[get_global_id(0)] + 1; })");
    for (const cl_int size : {16, count}) {
        Ints lent(size);
        std::array buffers{
            bufferOf(Ints(size), CL_MEM_READ_ONLY),
            cl::Buffer(context, CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, sizeof(cl_int) * size, lent.data())};
        for (int round = 0; round < 4; ++round)
            launch(round / 2, made, "k", buffers[1 - (round % 2)], buffers[round % 2], size).wait();
        EXPECT_THAT(contentsOf(buffers[0]), Each(4));
        EXPECT_THAT(contentsOf(buffers[1]), Each(3));
    }
}

TEST_F(Habits, AnElementBeyondEitherEndHarmsNoOtherBuffer) {
    const cl::Program made =
        built(R"(kernel void set(global int* x, int n) { if (get_global_id(0) < n) x[get_global_id(0)] = 1; }
        kernel void over(global int* x, int n) { if (get_global_id(0) == 0) x[n] = x[-1] = x[n] | 98; })");
    for (const cl_int size : {32, count}) {
        std::vector<cl::Buffer> buffers;
        for (int i = 0; i < 8; ++i)
            launch(1, made, "set", buffers.emplace_back(context, CL_MEM_READ_WRITE, sizeof(cl_int) * size), size)
                .wait();
        for (const cl::Buffer& buffer : buffers)
            launch(1, made, "over", buffer, size).wait();
        for (const cl::Buffer& buffer : buffers)
            EXPECT_THAT(contentsOf(buffer), Each(1));
    }
}

TEST_F(Habits, ACpuLetsTheProgramChangeOnePartWhileAKernelHasAnother) {
    if ((devices[1].getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) == 0)
        GTEST_SKIP() << "the device is no CPU";
    constexpr std::size_t half = 1536; // which ends within a page
    Ints memory(2 * half);
    cl::Buffer whole(context, CL_MEM_USE_HOST_PTR, sizeof(cl_int) * memory.size(), memory.data());
    std::vector<std::jthread> threads;
    for (const std::size_t part : {0, 1}) {
        const cl_buffer_region region{part * half * sizeof(cl_int), half * sizeof(cl_int)};
        threads.emplace_back([&, part, own = whole.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region)] {
            for (int round = 0; round < 50; ++round) {
                step(queues[part], own, 1, 1).wait();
                for (cl_int& value : std::span(memory).subspan(part * half, half))
                    ++value;
            }
        });
    }
    threads.clear();
    EXPECT_THAT(contentsOf(whole), Each(100));
}

TEST_F(Habits, ACpuSharesLentMemoryWhereverTheProgramWaits) {
    if ((devices[1].getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) == 0)
        GTEST_SKIP() << "the device is no CPU";
    const std::vector<std::function<void(cl::Event)>> waits{
        [&](const cl::Event&) { queues[1].finish(); }, [](const cl::Event& event) { event.wait(); },
        [&](const cl::Event& event) {
            queues[1].flush();
            while (event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() != CL_COMPLETE)
                std::this_thread::yield();
        },
        [&](const cl::Event&) {
            cl_int word = 0;
            queues[1].enqueueReadBuffer(bufferOf({1}), CL_TRUE, 0, sizeof word, &word);
        },
        [&](cl::Event event) {
            const auto called = std::make_shared<std::promise<void>>();
            event.setCallback(
                CL_COMPLETE, [](cl_event, cl_int, void* data) { static_cast<std::promise<void>*>(data)->set_value(); },
                called.get());
            queues[1].flush();
            called->get_future().wait();
            queues[1].finish();
        }};
    Ints memory(count);
    cl_int expected = 0;
    {
        const cl::Buffer x(context, CL_MEM_USE_HOST_PTR, sizeof(cl_int) * count, memory.data());
        for (const auto& wait : waits) {
            launch(1, program, "affine", x, 2, 0);
            wait(launch(1, program, "affine", x, 1, 7));
            expected = (2 * expected) + 7;
            ASSERT_THAT(memory, Each(expected));
            std::ranges::fill(memory, ++expected);
        }
        EXPECT_THAT(contentsOf(x), Each(expected));
    }
    launch(1, program, "affine", cl::Buffer(context, CL_MEM_USE_HOST_PTR, sizeof(cl_int) * count, memory.data()), 0, 5);
    queues[1].finish();
    EXPECT_THAT(memory, Each(5)) << "the buffer was released before the wait";
}

} // namespace
} // namespace jcl::test
