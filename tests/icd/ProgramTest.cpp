// Devices, programs, kernels and collectives.

#include <tests/icd/Platform.h>
#include <tests/support/Executors.h>
#include <tests/support/RunCommand.h>
#include <tests/support/TempFolder.h>
#include <tests/support/Vendors.h>

#include <CL/cl_ext_snucl.h>

#include <utility>

#include <dlfcn.h>

namespace jcl::test {
namespace {

using Devices = TwoDevices;
using Programs = TwoDevices;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TEST_F(Devices, ClaimNothingThatTheyLack) {
    EXPECT_EQ(cl::Platform::get().getInfo<CL_PLATFORM_NAME>(), "JCL");
    EXPECT_FALSE(devices[0].getInfo<CL_DEVICE_HOST_UNIFIED_MEMORY>());
    EXPECT_EQ(devices[0].getInfo<CL_DEVICE_EXECUTION_CAPABILITIES>(), cl_bitfield{CL_EXEC_KERNEL});
    EXPECT_THAT(devices[0].getInfo<CL_DEVICE_EXTENSIONS>(),
                testing::AllOf(HasSubstr("cl_khr_fp64"), Not(HasSubstr("spir")), Not(HasSubstr("command_buffer"))));
    EXPECT_CODE(CL_INVALID_OPERATION, queues[0].enqueueNativeKernel([](void*) {}, {nullptr, 0}));
    EXPECT_THAT(devices[0].getInfo<CL_DRIVER_VERSION>(), testing::EndsWith(" via JCL"))
        << "programs keep binaries by it";
    const bool hasNoAnswer = devices[0].getInfo<CL_DEVICE_VENDOR>().starts_with("NVIDIA");
    EXPECT_CODE(hasNoAnswer ? CL_INVALID_VALUE : CL_SUCCESS,
                std::ignore = devices[0].getInfo<CL_DEVICE_HALF_FP_CONFIG>());
    using PipeQuery = cl_int (*)(cl_mem, cl_uint, size_t, void*, size_t*); // of OpenCL 2
    const auto getPipeInfo = reinterpret_cast<PipeQuery>(dlsym(RTLD_DEFAULT, "clGetPipeInfo"));
    EXPECT_EQ(getPipeInfo(bufferOf({1})(), 0x1120, 0, nullptr, nullptr), CL_INVALID_MEM_OBJECT);
}

TEST_F(Devices, ACpuIsCutIntoDevicesThatShareBuffers) {
    if (devices[0].getInfo<CL_DEVICE_PARTITION_MAX_SUB_DEVICES>() < 2)
        GTEST_SKIP() << "the device cannot be cut";
    const std::array<cl_device_partition_property, 5> counts{CL_DEVICE_PARTITION_BY_COUNTS, 1, 1, 0, 0};
    std::size_t executors = 0;
    for (int round = 0; round < 2; ++round) {
        std::vector<cl::Device> parts;
        devices[0].createSubDevices(counts.data(), &parts);
        ASSERT_EQ(parts.size(), 2U);
        EXPECT_EQ(parts[1].getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(), 1U);
        EXPECT_EQ(parts[1].getInfo<CL_DEVICE_PARENT_DEVICE>(), devices[0]);
        const cl::Buffer buffer = bufferOf({1});
        const cl::Event first = step(cl::CommandQueue(context, parts[0]), buffer, 1, 2);
        step(cl::CommandQueue(context, parts[1]), buffer, 10, 0, {first}).wait();
        EXPECT_THAT(contentsOf(buffer), ElementsAre(30));
        const std::size_t before = std::exchange(executors, executorsOf(cluster().workers()[0]).size());
        EXPECT_TRUE(round == 0 || executors == before) << "the second two take the executors of the first";
    }
    const std::array<cl_device_partition_property, 4> tooMany{CL_DEVICE_PARTITION_BY_COUNTS, 100'000, 0, 0};
    std::vector<cl::Device> none;
    EXPECT_CODE(CL_INVALID_DEVICE_PARTITION_COUNT, devices[0].createSubDevices(tooMany.data(), &none));
}

/// What `clinfo` prints beside the machine's own platform, with JCL's installed too.
CommandResult besidePocl(const std::vector<std::string>& command, std::map<std::string, std::string> environment) {
    const TempFolder vendors;
    vendors.write("pocl.icd", readFile("/etc/OpenCL/vendors/pocl.icd"));
    vendors.write("jcl.icd", JCL_DRIVER);
    environment["OCL_ICD_VENDORS"] = vendors.path().string() + "/";
    environment.try_emplace("JCL_WORKERS", "");
    std::vector<std::string> words{"env", "-u", "JCL_HIDDEN_OCL_ICD_VENDORS", "-u", "OCL_ICD_FILENAMES"};
    words.insert(words.end(), command.begin(), command.end());
    return runCommand(words, environment);
}

TEST(Installed, WithNoWorkersThereIsNoPlatform) {
    const CommandResult result = besidePocl({"clinfo", "-l"}, {});
    EXPECT_THAT(result.out, testing::AllOf(HasSubstr("Portable"), Not(HasSubstr("JCL"))));
    EXPECT_EQ(result.err, "");
}

TEST(Installed, LocalIsAWorkerThatDoesNotServeJcl) {
    const CommandResult result = besidePocl({"clinfo", "--raw", "--prop", "CL_DEVICE_TYPE"},
                                            {{"JCL_WORKERS", "local"}, {"JCL_PRESENT_AS", "gpu"}});
    EXPECT_THAT(result.out, testing::ContainsRegex(R"(JCL/0\] +CL_DEVICE_TYPE +CL_DEVICE_TYPE_GPU)"));
    EXPECT_THAT(result.out, testing::AllOf(HasSubstr("CL_DEVICE_TYPE_CPU"), Not(HasSubstr("JCL/1"))));
}

TEST(Installed, LogsEachCallWithItsResult) {
    const CommandResult result = besidePocl({"clinfo", "-l"}, {{"JCL_WORKERS", "local"}, {"JCL_LOG", "api"}});
    EXPECT_THAT(result.err,
                testing::ContainsRegex(R"(jcl: clGetDeviceIDs\(0x[0-9a-f]+, [0-9]+, 0, NULL, 0x[0-9a-f]+\) = 0)"));
    EXPECT_THAT(result.err, HasSubstr(R"(clGetExtensionFunctionAddress("clIcdGetPlatformIDsKHR"))"));
    EXPECT_EQ(result.out, besidePocl({"clinfo", "-l"}, {{"JCL_WORKERS", "local"}}).out);
}

TEST(Installed, AWrongSettingIsToldAndHarmsNoOtherPlatform) {
    const CommandResult result = besidePocl({"clinfo", "-l"}, {{"JCL_WORKERS", "local"}, {"JCL_PRESENT_AS", "fpga"}});
    EXPECT_EQ(result.status, 0);
    EXPECT_THAT(result.out, HasSubstr("Portable"));
    EXPECT_THAT(result.err, HasSubstr("jcl: 'fpga' from JCL_PRESENT_AS is wrong"));
}

std::string binary(const std::string& name) {
    return JCL_BIN_DIR "/" + name;
}

TEST(Installed, TheJobApiDoesNotWakeIt) {
    const CommandResult result =
        besidePocl({binary("jcl"), "devices"}, {{"JCL_WORKERS", "local"}, {"JCL_PRESENT_AS", "fpga"}});
    EXPECT_THAT(result.out, HasSubstr("local"));
    EXPECT_EQ(result.err, "") << "only the driver reads that setting";
}

TEST(Launched, OneContextSpansVendors) {
    const Vendors both(true, true);
    const CommandResult result = runCommand({"env", "-u", "JCL_HIDDEN_OCL_ICD_VENDORS", "-u", "OCL_ICD_FILENAMES",
                                             binary("jcl"), "launch", "--", binary("sample-pi"), "1000"},
                                            {{"OCL_ICD_VENDORS", both.path()}, {"JCL_WORKERS", ""}});
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_THAT(result.out, testing::AllOf(HasSubstr("Oclgrind"), HasSubstr("All 2 devices agree: pi is 3.14159")));
}

TEST(Launched, EveryLoaderIsGivenTheDriverOnce) {
    const CommandResult result = runCommand(
        {binary("jcl"), "launch", "--", "sh", "-c", R"(cat "$OCL_ICD_VENDORS"*; echo "${OCL_ICD_FILENAMES-unset}")"},
        {{"OCL_ICD_FILENAMES", "other.so"}});
    EXPECT_EQ(result.out, JCL_DRIVER "\nunset\n");
}

TEST(Launched, TheJobApiStillFindsThisMachinesDevices) {
    cluster();
    const CommandResult result =
        runCommand({binary("jcl"), "launch", "--workers", "local", "--", binary("sample-saxpy"), "1009"});
    EXPECT_THAT(result.out, HasSubstr("All 1009 elements are right")) << result.err;
}

cl_int firstWordAfter(const cl::Program& program, const cl::CommandQueue& queue) {
    cl::CommandQueue own = queue;
    const cl::Buffer word(queue.getInfo<CL_QUEUE_CONTEXT>(), 0, sizeof(cl_int));
    cl::KernelFunctor<cl::Buffer>(program, "k")({own, 1}, word);
    cl_int value = 0;
    queue.enqueueReadBuffer(word, CL_TRUE, 0, sizeof value, &value);
    return value;
}

void buildAndRunWithAMacro() {
    static int word = 40; // so that no cache has the text
    const cl::Device device = allDevices().front();
    const cl::Context context(device);
    const cl::Program program(context, "#if !cl_none\nkernel void k(global int* x) { *x = WORD; }\n#endif");
    program.build(("-cl-mad-enable -D WORD=" + std::to_string(++word)).c_str());
    std::fprintf(stderr, "the word is %d\n", firstWordAfter(program, {context, device}));
}

// The driver's own threads may do the same at that time.
TEST(Exiting, LeavesTheDriverAbleToBuildAndRun) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const auto run = [] {
        cluster();
        std::atexit(buildAndRunWithAMacro); // which runs after the destructors of all later statics
        buildAndRunWithAMacro();
        std::exit(0);
    };
    EXPECT_EXIT(run(), testing::ExitedWithCode(0), "the word is 41\nthe word is 42");
}

TEST_F(Programs, IncludeTheClientsFilesAlsoByMacro) {
    const TempFolder folder;
    folder.write("a.h", "#define A 40\n");
    const std::string broken = folder.write("b.h", "\n#define B 2\n#ifdef BREAK\n#error broken\n#endif\n");
    const std::string text = "#include <a.h>\n#define TEXT(x) #x\n#define NAME(x) TEXT(x)\n#include NAME(FOLDER/b.h)\n"
                             "kernel void k(global int* x) { *x = A + B; }";
    const std::string options = "-I " + folder.path().string() + " -D FOLDER=" + folder.path().string();
    EXPECT_EQ(firstWordAfter(built(text, options), queues[1]), 42);

    const cl::Program failing(context, text);
    EXPECT_CODE(CL_BUILD_PROGRAM_FAILURE, failing.build((options + " -DBREAK").c_str()));
    EXPECT_THAT(failing.getBuildInfo<CL_PROGRAM_BUILD_LOG>(devices[1]), HasSubstr(broken + ":4:"));
    EXPECT_CODE(CL_INVALID_PROGRAM_EXECUTABLE, cl::Kernel(failing, "k"));

    folder.write("with.h", "#define FOUND 1");
    const std::string byBranch =
        "#ifdef cl_khr_fp64\n#define F \"with.h\"\n#else\n#define F \"without.h\"\n#endif\n#include F\n";
    EXPECT_EQ(
        firstWordAfter(built(byBranch + "kernel void k(global int* x) { *x = FOUND; }", "-I" + folder.path().string()),
                       queues[1]),
        1);
}

TEST_F(Programs, LinkFromLibrariesAndTheirBinaries) {
    const cl::Program header(context, "int twice(int x);");
    const cl::Program caller(context, "#include \"in/twice.h\"\nkernel void k(global int* x) { *x = twice(N); }");
    const char* name = "in/twice.h";
    ASSERT_EQ(clCompileProgram(caller(), 0, nullptr, "-DN=21", 1, &header(), &name, nullptr, nullptr), CL_SUCCESS);
    const cl::Program callee(context, "int twice(int x) { return 2 * x; }");
    callee.compile();
    const cl::Program library = cl::linkProgram(std::vector{callee}, "-create-library");
    const cl::Program loaded(context, context.getInfo<CL_CONTEXT_DEVICES>(), library.getInfo<CL_PROGRAM_BINARIES>());
    EXPECT_EQ(loaded.getBuildInfo<CL_PROGRAM_BINARY_TYPE>(devices[0]), cl_uint{CL_PROGRAM_BINARY_TYPE_LIBRARY});
    EXPECT_EQ(firstWordAfter(cl::linkProgram(caller, loaded), queues[1]), 42);
    cl_int status = CL_SUCCESS; // the bindings would leak the program of a failed link
    const cl::Program failed(clLinkProgram(context(), 0, nullptr, "", 1, &caller(), nullptr, nullptr, &status));
    EXPECT_EQ(status, CL_LINK_PROGRAM_FAILURE);
    EXPECT_EQ(failed.getBuildInfo<CL_PROGRAM_BUILD_STATUS>(devices[0]), CL_BUILD_ERROR);
}

TEST_F(Programs, BinariesOfFormatOneStillRun) {
    for (const std::string name : {"built", "linked"}) {
        const std::string stored = readFile(JCL_SOURCE_DIR "/tests/icd/fixtures/version1-" + name + ".bin");
        std::vector<unsigned char> bytes(stored.begin(), stored.end());
        const cl::Program loaded(context, {devices[1]}, {bytes});
        loaded.build();
        EXPECT_EQ(firstWordAfter(loaded, queues[1]), 42) << name;
        for (std::size_t i = 0; i < bytes.size(); ++i) {
            bytes[i] ^= 1;
            EXPECT_CODE(CL_INVALID_BINARY, cl::Program(context, {devices[1]}, {bytes}));
            bytes[i] ^= 1;
            EXPECT_CODE(CL_INVALID_BINARY,
                        cl::Program(context, {devices[1]}, {{bytes.begin(), bytes.end() - 1 - (i % 30)}}));
        }
    }
}

TEST_F(Programs, AConstPointerMayStillBeWritten) {
    const cl::Buffer buffer = bufferOf({1});
    cl::KernelFunctor<cl::Buffer>(built("kernel void k(const global int* x) { *(global int*)x = 2; }"),
                                  "k")({queues[1], 1}, buffer)
        .wait();
    EXPECT_THAT(contentsOf(buffer), ElementsAre(2));
}

TEST_F(Programs, AReadOnlyBufferThatOnlyKernelsFillKeepsWhatTheyWrote) {
    const cl::Buffer scratch(context, CL_MEM_READ_ONLY, sizeof(cl_int));
    step(queues[1], scratch, 0, 7).wait();
    EXPECT_THAT(contentsOf(scratch), ElementsAre(7));
}

TEST_F(Programs, TooMuchLocalMemoryIsRefusedAtTheEnqueue) {
    if (devices[0].getInfo<CL_DEVICE_TYPE>() != CL_DEVICE_TYPE_CPU)
        GTEST_SKIP() << "a GPU's compiler refuses it";
    const std::string words = std::to_string(devices[0].getInfo<CL_DEVICE_LOCAL_MEM_SIZE>());
    cl::KernelFunctor<cl::Buffer> large(
        built("kernel void large(global int* x) { volatile local int all[" + words + "]; all[*x] = 1; *x = all[1]; }"),
        "large");
    EXPECT_CODE(CL_OUT_OF_RESOURCES, large({queues[0], 1}, bufferOf({1})));
}

TEST_F(Programs, KernelsTakeStructsNullAndLocalMemory) {
    cl::Kernel kernel(built(R"(
        typedef struct { int a; char b; } Pair;
        kernel __attribute__((reqd_work_group_size(2, 1, 1))) void k(global int* x, Pair p, global int* none, local int* l) {
            l[get_local_id(0)] = get_global_id(0);
            barrier(CLK_LOCAL_MEM_FENCE);
            x[get_global_id(0)] = l[1 - get_local_id(0)] + p.a + p.b + (none == 0);
        })"),
                      "k");
    const cl::Buffer buffer = bufferOf(Ints(6));
    const auto launch = [&](cl::NDRange size, cl::NDRange group) {
        queues[0].enqueueNDRangeKernel(kernel, 2, size, group);
    };
    kernel.setArg(0, buffer);
    EXPECT_CODE(CL_INVALID_KERNEL_ARGS, launch(4, 2));
    kernel.setArg(1, std::array<cl_int, 2>{100, 10});
    kernel.setArg(2, cl::Buffer());
    kernel.setArg(3, cl::Local(std::size_t{1} << 31));
    EXPECT_CODE(CL_OUT_OF_RESOURCES, launch(4, 2));
    kernel.setArg(3, cl::Local(8));
    EXPECT_CODE(CL_INVALID_WORK_GROUP_SIZE, launch(4, 4));
    EXPECT_CODE(CL_INVALID_WORK_GROUP_SIZE, launch(3, 2));
    launch(0, 2);
    launch(4, cl::NullRange);
    EXPECT_THAT(contentsOf(buffer), ElementsAre(0, 0, 114, 113, 116, 115));
    kernel.setArg(2, bufferOf({1})); // which is gone at once
    EXPECT_CODE(CL_INVALID_KERNEL_ARGS, launch(4, 2));
}

/// Three ranks on two devices. Rank r has the source 100 r, 100 r + 1... and a block is two of those.
class Collectives : public TwoDevices {
protected:
    Collectives() {
        queues.emplace_back(context, devices[0]);
        for (int rank = 0; rank < 3; ++rank) {
            held.push_back(bufferOf(counting(7, -1)));
            step(queues[rank], held.back(), 1, 100 * rank);
            held.push_back(bufferOf(Ints(6)));
            lanes.push_back(queues[rank]());
            sources.push_back(held[2 * rank]());
            destinations.push_back(held.back()());
        }
        queues[1].finish(); // a gather has only one queue
        queues[2].finish();
    }

    /// The destinations, each through its own queue. They are cleared.
    std::vector<Ints> results(cl_int status) {
        EXPECT_EQ(status, CL_SUCCESS);
        std::vector<Ints> all(3, Ints(6));
        for (int rank = 0; rank < 3; ++rank) {
            queues[rank].enqueueReadBuffer(held[(2 * rank) + 1], CL_TRUE, 0, 24, all[rank].data());
            queues[rank].enqueueFillBuffer(held[(2 * rank) + 1], 0, 0, 24);
        }
        return all;
    }

    std::vector<cl::Buffer> held;
    std::vector<cl_command_queue> lanes;
    std::vector<cl_mem> sources;
    std::vector<cl_mem> destinations;
    std::array<std::size_t, 3> offsets{4, 4, 4};
};

TEST_F(Collectives, AllNineHaveMpisMeaning) {
    using All = std::vector<Ints>;
    const auto each = [&](auto collective, auto... type) {
        return results(collective(lanes.data(), 3, sources.data(), destinations.data(), offsets.data(), nullptr, 8,
                                  type..., 0, nullptr, nullptr));
    };
    const auto fromOne = [&](auto collective) {
        return results(
            collective(lanes.data(), sources[1], 3, destinations.data(), 4, offsets.data(), 8, 0, nullptr, nullptr));
    };
    const auto toOne = [&](auto collective, auto... type) {
        return results(collective(lanes[1], 3, sources.data(), destinations[1], offsets.data(), 0, 8, type..., 0,
                                  nullptr, nullptr))[1];
    };
    EXPECT_EQ(fromOne(clEnqueueBroadcastBuffer), All(3, {0, 100, 101, 0, 0, 0}));
    EXPECT_EQ(fromOne(clEnqueueScatterBuffer)[2], (Ints{0, 104, 105, 0, 0, 0}));
    EXPECT_EQ(toOne(clEnqueueGatherBuffer), (Ints{0, 1, 100, 101, 200, 201}));
    EXPECT_EQ(toOne(clEnqueueReduceBuffer, CL_UNSIGNED_INT32), (Ints{300, 303, 0, 0, 0, 0}));
    EXPECT_EQ(each(clEnqueueAllGatherBuffer), All(3, {0, 1, 100, 101, 200, 201}));
    EXPECT_EQ(each(clEnqueueAlltoAllBuffer),
              (All{{0, 1, 100, 101, 200, 201}, {2, 3, 102, 103, 202, 203}, {4, 5, 104, 105, 204, 205}}));
    EXPECT_EQ(each(clEnqueueAllReduceBuffer, CL_SIGNED_INT32), All(3, {300, 303, 0, 0, 0, 0}));
    EXPECT_EQ(each(clEnqueueReduceScatterBuffer, CL_SIGNED_INT32),
              (All{{300, 303, 0, 0, 0, 0}, {306, 309, 0, 0, 0, 0}, {312, 315, 0, 0, 0, 0}}));
    EXPECT_EQ(each(clEnqueueScanBuffer, CL_SIGNED_INT32),
              (All{{0, 1, 0, 0, 0, 0}, {100, 102, 0, 0, 0, 0}, {300, 303, 0, 0, 0, 0}}));
}

TEST_F(Collectives, TakeTheirTurnInEveryQueue) {
    cl::UserEvent dependencies(context);
    step(queues[2], held[4], 0, 1000, {dependencies});
    std::array<cl_event, 3> events{};
    const auto allReduce = [&](std::size_t bytes, cl_channel_type type) {
        return clEnqueueAllReduceBuffer(lanes.data(), 3, sources.data(), destinations.data(), offsets.data(), nullptr,
                                        bytes, type, 0, nullptr, events.data());
    };
    EXPECT_EQ(allReduce(8, CL_DOUBLE), CL_INVALID_VALUE) << "the offsets are not of whole doubles";
    EXPECT_EQ(allReduce(28, CL_FLOAT), CL_INVALID_VALUE);
    EXPECT_EQ(allReduce(8, CL_HALF_FLOAT), CL_INVALID_VALUE);
    const cl_int status = allReduce(8, CL_SIGNED_INT32);
    const std::vector<cl::Event> owned(events.begin(), events.end());
    dependencies.setStatus(CL_COMPLETE);
    EXPECT_EQ(results(status), std::vector(3, Ints{1100, 1102, 0, 0, 0, 0}));
    EXPECT_EQ(owned[1].getInfo<CL_EVENT_COMMAND_QUEUE>(), queues[1]);
    EXPECT_EQ(owned[1].getInfo<CL_EVENT_COMMAND_TYPE>(), cl_uint{CL_COMMAND_ALLREDUCE_BUFFER});
}

} // namespace
} // namespace jcl::test
