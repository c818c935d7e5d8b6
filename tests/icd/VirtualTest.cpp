// The virtual device, over all four workers.

#include <jcl/system/ChildProcess.h>
#include <tests/icd/Platform.h>
#include <tests/support/RunCommand.h>
#include <tests/support/TempFolder.h>
#include <tests/support/Vendors.h>

#include <sys/stat.h>

#include <csignal>
#include <fstream>
#include <ranges>
#include <thread>

namespace jcl::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::filesystem::path cacheFolder() {
    static const TempFolder folder;
    return folder.path();
}

class Virtual : public TwoDevices {
protected:
    static void SetUpTestSuite() {
        setenv("JCL_SINGLE_DEVICE", "on", 1);
        setenv("JCL_EXPLAIN", "on", 1);
        setenv("JCL_CACHE", cacheFolder().c_str(), 1);
    }

    /// The workers of which the driver says that they got a kernel, while `work` runs.
    static std::vector<const launch::WorkerProcess*> workersUsedBy(const std::function<void()>& work) {
        testing::internal::CaptureStderr();
        work();
        const std::string said = testing::internal::GetCapturedStderr();
        std::vector<const launch::WorkerProcess*> used;
        for (const launch::WorkerProcess& worker : cluster().workers()) {
            if (testing::Value(said, testing::ContainsRegex("went to [^\n]*" + worker.address() + "[)]")))
                used.push_back(&worker);
        }
        return used;
    }

    /// Repeats the work until its kernels split. The driver tells only of unsplit ones.
    static bool comesToSplit(const std::function<void()>& work) {
        const auto until =
            std::chrono::steady_clock::now() + std::chrono::minutes(3); // ample for a build that is not cached
        while (std::chrono::steady_clock::now() < until) {
            if (workersUsedBy(work).empty())
                return true;
        }
        return false;
    }

    /// Enqueues all steps before the first has ended. `body` computes `sum` at `x` and `y`.
    /// `step` does the same if all of `from` is equal.
    void expectMostToBeSplittable(const std::string& body, const std::function<cl_uint(cl_uint)>& step) {
        constexpr int side = 256;
        constexpr int steps = 60;
        const cl::Program two = built(R"(
            uint slowly(uint x) { for (int i = 0; i < 400; ++i) x = x * x + 1; return x; }
            kernel void plain(global uint* x) { x[get_global_id(0)] = slowly(get_global_id(0)); }
            kernel void next(global uint* from, global uint* to, int side) {
                int x = get_global_id(0), y = get_global_id(1);
                uint sum = 0;)" + body +
                                      "to[y * side + x] = sum; }");
        const cl::Buffer other = bufferOf(Ints(1 << 15));
        ASSERT_TRUE(comesToSplit([&] { // so jclc has ended
            cl::KernelFunctor<cl::Buffer>(two, "plain")({queues[0], 1 << 15}, other).wait();
        }));

        cl::KernelFunctor<cl::Buffer, cl::Buffer, cl_int> next(two, "next");
        const std::array buffers{bufferOf(Ints(std::size_t{side} * side, 1)), bufferOf(Ints(std::size_t{side} * side))};
        testing::internal::CaptureStderr();
        for (int i = 0; i < steps; ++i)
            next({queues[0], {side, side}, {16, 16}}, buffers[i % 2], buffers[1 - (i % 2)], side);
        queues[0].finish();
        const std::string said = testing::internal::GetCapturedStderr();
        int whole = 0;
        for (std::size_t at = 0; (at = said.find("went to", at + 1)) != std::string::npos;)
            ++whole;
        EXPECT_LT(whole, steps * 9 / 10);

        cl_uint expected = 1;
        for (int i = 0; i < steps; ++i)
            expected = step(expected);
        EXPECT_THAT(contentsOf(buffers[0]), Each(static_cast<cl_int>(expected)));
    }
};

TEST_F(Virtual, IsTheOnlyDeviceWhateverIsAskedFor) {
    for (const cl_device_type type : {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_DEFAULT})
        EXPECT_THAT(cl::Context(type).getInfo<CL_CONTEXT_DEVICES>(), ElementsAre(devices[0]));
    EXPECT_EQ(devices[0].getInfo<CL_DEVICE_TYPE>(), CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU)
        << "it is what it was found as";
    EXPECT_EQ(allDevices().size(), 1U);
    EXPECT_THAT(devices[0].getInfo<CL_DEVICE_NAME>(), testing::ContainsRegex("^(pthread|cpu)-")); // as its members are
    EXPECT_NE(devices[0].getInfo<CL_DEVICE_VENDOR>(), "JCL");
    EXPECT_EQ(devices[0].getInfo<CL_DEVICE_PARTITION_MAX_SUB_DEVICES>(), 0U);
    EXPECT_THAT(devices[0].getInfo<CL_DEVICE_EXTENSIONS>(), HasSubstr("cl_khr_fp64"));
}

TEST_F(Virtual, HasOnlyWhatUnlikeMembersShare) {
    const Vendors both(true, true);
    const auto infoWith = [&](const std::string& flag, const std::string& filter) {
        return runCommand({"env", "-u", "JCL_HIDDEN_OCL_ICD_VENDORS", "-u", "OCL_ICD_FILENAMES", "-u",
                           "JCL_SINGLE_DEVICE", std::string(JCL_BIN_DIR "/jcl"), "launch", flag, "--devices", filter,
                           "--", "clinfo", "--raw"},
                          {{"OCL_ICD_VENDORS", both.path()}, {"JCL_WORKERS", ""}})
            .out;
    };
    const std::string all = infoWith("--single-device", "all");
    EXPECT_THAT(all, testing::ContainsRegex("#DEVICES +1\n"));
    EXPECT_THAT(all, testing::ContainsRegex("CL_DEVICE_MAX_WORK_GROUP_SIZE +1024\n")); // Oclgrind's
    EXPECT_THAT(all, testing::ContainsRegex("CL_DEVICE_VERSION +OpenCL 1.2 JCL\n"));
    EXPECT_THAT(all, Not(HasSubstr("Oclgrind")));
    const std::string named = infoWith("--single-device=named", "all");
    EXPECT_THAT(named, testing::ContainsRegex("CL_DEVICE_MAX_WORK_GROUP_SIZE +1024\n"));
    EXPECT_THAT(named, testing::ContainsRegex("CL_DEVICE_NAME +(pthread|cpu)-"));
    EXPECT_THAT(infoWith("--single-device", "cpu"), testing::ContainsRegex("CL_DEVICE_MAX_WORK_GROUP_SIZE +4096\n"));
}

TEST_F(Virtual, SpreadsTheIndependentKernelsOfOneQueueAndEndsThemInOrder) {
    constexpr cl_uint turns = 20'000'000;
    cl_uint expected = 3;
    for (cl_uint i = 0; i < turns; ++i)
        expected = (expected * expected) + 12345;
    cl::CommandQueue queue(context, devices[0], CL_QUEUE_PROFILING_ENABLE);
    std::vector<cl::Buffer> buffers;
    std::vector<cl::Event> events;
    const auto spinAll = [&] {
        for (int i = 0; i < 12; ++i)
            events.push_back(cl::KernelFunctor<cl::Buffer, cl_uint>(program, "spin")(
                {queue, 1}, buffers.emplace_back(bufferOf({3})), turns));
        events.back().wait();
    };
    for (int tries = 1; workersUsedBy(spinAll).size() <= 1; ++tries) // the others may still be building
        ASSERT_LT(tries, 200);
    cl_ulong before = 0;
    for (std::size_t i = 0; i < events.size(); ++i) {
        EXPECT_GE(events[i].getProfilingInfo<CL_PROFILING_COMMAND_END>() + 1, before); // for rounding
        before = events[i].getProfilingInfo<CL_PROFILING_COMMAND_END>();
        EXPECT_THAT(contentsOf(buffers[i]), ElementsAre(static_cast<cl_int>(expected)));
    }
    const cl::Event later = step(queue, buffers[0], 1, 0);
    later.wait();
    EXPECT_LE(before, later.getProfilingInfo<CL_PROFILING_COMMAND_QUEUED>()); // no time lies in the future
}

TEST_F(Virtual, SplitsALongKernelThatAllowsItAndNoOther) {
    constexpr int count = 1 << 16;
    const cl::Program two = built(R"(
        int slowly(int x) { for (int i = 0; i < 100; ++i) x = x * 3 % 1001; return x; }
        kernel void near(global int* from, global int* to) {
            int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
            to[i] = slowly(from[max(i - 1, 0)]);
        }
        kernel void far(global int* from, global int* to) { to[get_global_id(0)] = slowly(atomic_or(from, 0)); })");
    cl::CommandQueue queue(context, devices[0], CL_QUEUE_PROFILING_ENABLE);
    const std::array buffers{bufferOf(counting(count)), bufferOf(Ints(count))};
    const auto run = [&](const char* name, int from) {
        return cl::KernelFunctor<cl::Buffer, cl::Buffer>(two, name)({queue, count}, buffers[from], buffers[1 - from]);
    };
    EXPECT_THAT(workersUsedBy([&] { run("far", 0).wait(); }), testing::SizeIs(1)); // it tells only of whole kernels
    cl::Event last;
    const auto fourSteps = [&] {
        queue.enqueueWriteBuffer(buffers[0], CL_TRUE, 0, count * sizeof(int), counting(count).data());
        for (int step = 0; step < 4; ++step)
            last = run("near", step % 2);
        last.wait();
    };
    EXPECT_TRUE(comesToSplit(fourSteps));
    EXPECT_LT(last.getProfilingInfo<CL_PROFILING_COMMAND_START>(), last.getProfilingInfo<CL_PROFILING_COMMAND_END>());
    Ints expected(count);
    for (int i = 0; i < count; ++i) {
        expected[i] = std::max(i - 4, 0);
        for (int turn = 0; turn < 400; ++turn)
            expected[i] = expected[i] * 3 % 1001;
    }
    EXPECT_EQ(contentsOf(buffers[0]), expected);
}

TEST_F(Virtual, SplitsEnqueuedStepsWhoseFootprintsAreCostly) {
    constexpr int taps = 400;
    std::string body;
    for (int tap = 1; tap <= taps; ++tap)
        body += "sum += from[clamp(y + x % " + std::to_string(tap) + " - 2, 0, side - 1) * side + x];\n";
    expectMostToBeSplittable(body + "sum = slowly(sum);", [](cl_uint sum) {
        sum *= taps;
        for (int i = 0; i < 400; ++i)
            sum = (sum * sum) + 1;
        return sum;
    });
}

TEST_F(Virtual, SplitsEnqueuedStepsThatSeemShortSinceTheyHaveNoLoop) {
    constexpr int divisions = 200;
    std::string body = "sum = from[y * side + x];";
    for (int i = 0; i < divisions; ++i)
        body += "sum += 4000000000u / ((sum & 255) + 1);\n";
    expectMostToBeSplittable(body, [](cl_uint sum) {
        for (int i = 0; i < divisions; ++i)
            sum += 4000000000U / ((sum & 255) + 1);
        return sum;
    });
}

/// A kernel whose inference ends only when the test says so: its program's cached summary is replaced by a pipe.
class LateKernel {
public:
    LateKernel(const cl::Context& context, const std::string& name) {
        const std::string text = "kernel void " + name + R"((global uint* x, uint turns) {
            size_t i = get_group_id(0) * get_local_size(0) + get_local_id(0);
            for (uint turn = 0; turn < turns; ++turn) x[i] = x[i] * x[i] + 12345;
            x[i] += i + get_num_groups(0); })";
        cl::Program(context, text).build();
        awaitSummaryOf(name);
        std::filesystem::remove(_path);
        EXPECT_EQ(mkfifo(_path.c_str(), 0600), 0);
        const cl::Program again(context, text);
        again.build();
        _kernel = cl::Kernel(again, name.c_str());
    }

    void endInference() const { std::ofstream(_path) << _summary; }

    /// On a buffer of threes.
    cl::Event launch(cl::CommandQueue& queue, const cl::Buffer& values) const {
        return cl::KernelFunctor<cl::Buffer, cl_uint>(_kernel)(
            {queue, values.getInfo<CL_MEM_SIZE>() / sizeof(cl_uint), 16}, values, turns);
    }

    static Ints resultsOf(cl_uint count) {
        cl_uint squared = 3;
        for (cl_uint turn = 0; turn < turns; ++turn)
            squared = (squared * squared) + 12345;
        Ints results(count);
        for (cl_uint i = 0; i < count; ++i)
            results[i] = static_cast<cl_int>(squared + i + (count / 16));
        return results;
    }

private:
    static constexpr cl_uint turns = 40'000;

    void awaitSummaryOf(const std::string& name) {
        for (int tries = 0; tries < 6000; ++tries, std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
            std::error_code notYet;
            for (const auto& file : std::filesystem::directory_iterator(cacheFolder() / "summaries", notYet)) {
                _path = file.path();
                if (_path.has_extension() || !file.is_regular_file()) // a draft, or another test's pipe
                    continue;
                if (_summary = readFile(_path); _summary.find(name) != std::string::npos)
                    return;
            }
        }
        throw std::runtime_error("jclc has left no summary");
    }

    std::filesystem::path _path;
    std::string _summary;
    cl::Kernel _kernel;
};

TEST_F(Virtual, RunsALaunchWhoseInferenceHasNotEnded) {
    constexpr cl_uint count = 2048;
    const LateKernel kernel(context, "neverInferred");
    const cl::Buffer values = bufferOf(Ints(count, 3));
    kernel.launch(queues[0], values).wait();
    EXPECT_EQ(contentsOf(values), LateKernel::resultsOf(count));
    kernel.endInference();
}

TEST_F(Virtual, SplitsWhatIsLeftOfALaunchWhenItsInferenceEnds) {
    constexpr cl_uint count = 1 << 15;
    const LateKernel kernel(context, "inferredLate");
    const cl::Buffer values = bufferOf(Ints(count, 3));
    const auto wholeOn = workersUsedBy([&] {
        const cl::Event event = kernel.launch(queues[0], values);
        while (event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_RUNNING)
            std::this_thread::yield();
        kernel.endInference();
        event.wait();
    });
    EXPECT_THAT(wholeOn, testing::IsEmpty());
    EXPECT_EQ(contentsOf(values), LateKernel::resultsOf(count));
}

TEST_F(Virtual, RunsLaunchesAsTheyWereEnqueuedWhileItPreparesToSplitThem) {
    constexpr int count = 1 << 14;
    constexpr int steps = 100;
    const auto slowly = [](int x, int term) {
        for (int i = 0; i < 400; ++i)
            x = ((x * 3) + term) % 1001;
        return x;
    };
    std::vector<Ints> seen(steps, Ints(count));
    {
        cl::KernelFunctor<cl::Buffer, cl_int> next(built(R"(kernel void next(global int* x, int term) {
            for (int i = 0; i < 400; ++i) x[get_global_id(0)] = (x[get_global_id(0)] * 3 + term) % 1001; })"),
                                                   "next");
        const cl::Buffer values = bufferOf(Ints(count, 1));
        for (int step = 0; step < steps; ++step) {
            next({queues[0], count}, values, step);
            queues[0].enqueueReadBuffer(values, CL_FALSE, 0, count * sizeof(int), seen[step].data());
        }
    }
    queues[0].finish();
    for (int step = 0, expected = 1; step < steps; ++step)
        ASSERT_THAT(seen[step], Each(expected = slowly(expected, step))) << step;
}

TEST_F(Virtual, SplitsKernelsOnImagesAndSubBuffers) {
    constexpr std::size_t side = 128;
    const cl::Program two = built(R"(
        int slowly(int x) { for (int i = 0; i < 2000; ++i) x = x * 3 % 1001; return x; }
        kernel void mirror(read_only image2d_t from, sampler_t sampler, write_only image2d_t to) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            if (at.x > 0)
                write_imagei(to, at.yx, slowly(read_imagei(from, sampler, at).x));
        }
        kernel void scatter(global int* to) { to[get_global_id(0) * 5 % 8192] = slowly(get_global_id(0)); })");
    const auto slowly = [](std::size_t x) {
        for (int i = 0; i < 2000; ++i)
            x = x * 3 % 1001;
        return static_cast<cl_int>(x);
    };
    Ints pixels = counting(side * side);
    const cl::Image2D from(context, CL_MEM_COPY_HOST_PTR, {CL_R, CL_SIGNED_INT32}, side, side, 0, pixels.data());
    const cl::Image2D to(context, CL_MEM_COPY_HOST_PTR, {CL_R, CL_SIGNED_INT32}, side, side, 0, pixels.data());
    cl::Buffer all = bufferOf(pixels);
    const cl_buffer_region region{4096, 8192 * sizeof(cl_int)};
    const cl::Buffer part = all.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region);
    const auto both = [&] {
        cl::KernelFunctor<cl::Image2D, cl::Sampler, cl::Image2D>(two, "mirror")(
            {queues[0], {side, side}}, from, cl::Sampler(context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST), to);
        cl::KernelFunctor<cl::Buffer>(two, "scatter")({queues[0], 8192}, part).wait();
        queues[0].enqueueReadImage(to, CL_TRUE, {}, {side, side, 1}, 0, 0, pixels.data());
    };
    const Ints old = pixels;
    EXPECT_TRUE(comesToSplit([&] {
        queues[0].enqueueWriteImage(to, CL_TRUE, {}, {side, side, 1}, 0, 0, old.data());
        queues[0].enqueueWriteBuffer(all, CL_TRUE, 0, old.size() * sizeof(cl_int), old.data());
        both();
    }));
    Ints expected = counting(side * side);
    for (std::size_t i = side; i < expected.size(); ++i)
        expected[i] = slowly((i % side * side) + (i / side));
    EXPECT_EQ(pixels, expected);
    expected = counting(side * side);
    for (std::size_t i = 0; i < 8192; ++i)
        expected[1024 + (i * 5 % 8192)] = slowly(i);
    EXPECT_EQ(contentsOf(all), expected);
}

TEST_F(Virtual, KeepsWhatKernelsWriteToAReadOnlyBuffer) {
    const cl::Buffer buffer = bufferOf({1}, CL_MEM_READ_ONLY);
    step(queues[0], buffer, 5, 2);
    EXPECT_THAT(contentsOf(buffer), ElementsAre(7));
}

TEST_F(Virtual, RefusesAVariableThatEachMemberWouldHaveForItself) {
    const cl::Program made(context, "\nglobal int kept;\nkernel void k(int x) { kept = x; }");
    EXPECT_CODE(CL_BUILD_PROGRAM_FAILURE, made.build("-cl-std=CL2.0"));
    EXPECT_THAT(made.getBuildInfo<CL_PROGRAM_BUILD_LOG>(devices[0]),
                HasSubstr("<source>:2: error: a variable that outlasts"));
}

TEST_F(Virtual, ItsFlagTakesNoValueAfterASpace) {
    EXPECT_THAT(runCommand({std::string(JCL_BIN_DIR "/jcl"), "launch", "--single-device", "named", "--", "true"}).err,
                HasSubstr("write --single-device=named"));
}

TEST_F(Virtual, KeepsTheAnswerThroughMapsAndTheLossOfEachWorkerThatItUses) {
    constexpr std::size_t count = 20'000;
    Ints lent(count);
    const std::array buffers{bufferOf(Ints(count, 1)),
                             cl::Buffer(context, CL_MEM_USE_HOST_PTR, count * sizeof(cl_int), lent.data())};
    std::ranges::fill(lent, 1); // as programs do, though OpenCL promises nothing for it
    cl_int expected = 1;
    int victim = 0;
    for (int round = 0; round < 2; ++round) {
        for (const cl::Buffer& buffer : buffers) {
            step(queues[0], buffer, 3, 1);
            auto* mapped = static_cast<cl_int*>(
                queues[0].enqueueMapBuffer(buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, count * sizeof(cl_int)));
            std::for_each(mapped, mapped + count, [](cl_int& value) { value += 10; });
            queues[0].enqueueUnmapMemObject(buffer, mapped);
        }
        const auto used = workersUsedBy([&] {
            step(queues[0], buffers[1], 2, 0);
            step(queues[0], buffers[0], 2, 0).wait();
        });
        // A busy machine can make the steps seem long enough to split. They then use every worker.
        const auto& all = cluster().workers();
        const int other = all.front().pid() != victim ? all.front().pid() : all.back().pid();
        victim = used.empty() ? other : used.front()->pid();
        kill(victim, SIGKILL);
        system::awaitSignal(victim);
        expected = 2 * ((3 * expected) + 11);
        for (const cl::Buffer& buffer : buffers)
            EXPECT_THAT(contentsOf(buffer), Each(expected));
    }
    EXPECT_NO_THROW(std::ignore = built("kernel void later(int x) {}"));
}

TEST_F(Virtual, KeepsWhatIsWrittenToAMapWhileItsWorkerIsLost) {
    constexpr std::size_t count = 20'000;
    const cl::Buffer buffer = bufferOf(Ints(count, 1));
    const auto used = workersUsedBy([&] { step(queues[0], buffer, 3, 1).wait(); });
    auto* mapped = static_cast<cl_int*>(
        queues[0].enqueueMapBuffer(buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, count * sizeof(cl_int)));
    const int victim = (used.empty() ? &cluster().workers().front() : used.front())->pid();
    kill(victim, SIGKILL);
    system::awaitSignal(victim);
    std::for_each(mapped, mapped + count, [](cl_int& value) { value += 10; });
    queues[0].enqueueUnmapMemObject(buffer, mapped);
    step(queues[0], buffer, 2, 0);
    EXPECT_THAT(contentsOf(buffer), Each(28));
}

TEST_F(Virtual, AKernelThatCrashesFailsAndTheProgramGoesOn) {
    const cl::Buffer kept = bufferOf({1});
    step(queues[0], kept, 5, 0);
    cl::KernelFunctor<cl::Buffer> crash(built("kernel void crash(global int* x) { x[1L << 44] = 1; }"), "crash");
    testing::internal::CaptureStderr();
    crash({queues[0], 1}, bufferOf({0}));
    EXPECT_CODE(CL_OUT_OF_RESOURCES, queues[0].finish());
    EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("kernel 'crash' crashed a device twice"));
    step(queues[0], kept, 1, 2);
    EXPECT_THAT(contentsOf(kept), ElementsAre(7));
}

} // namespace
} // namespace jcl::test
