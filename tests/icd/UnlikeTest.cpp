// A virtual device of one member with doubles, and a GPU without.

#include <jcl/launch/LocalCluster.h>
#include <jcl/launch/Platforms.h>
#include <tests/support/TempFolder.h>

#include <CL/opencl.hpp>
#include <gmock/gmock.h>

namespace jcl::test {
namespace {

TEST(UnlikeMembers, GiveKernelsTheExtensionsThatTheHostSees) {
    launch::LocalCluster cluster;
    cluster.add();
    cluster.add({.environment = {{"LD_PRELOAD", JCL_DISGUISE}, {"DISGUISE", "plain"}}});
    setenv("JCL_WORKERS", cluster.options().values().at("workers").c_str(), 1);
    setenv("JCL_KEY_FILE", cluster.keyFile().c_str(), 1);
    setenv("JCL_SINGLE_DEVICE", "on", 1);
    setenv("JCL_PLACEMENT", "round-robin", 1);
    const TempFolder cache;
    launch::useJclOnly(cache.path());

    const cl::Context context(CL_DEVICE_TYPE_ALL);
    ASSERT_THAT(context.getInfo<CL_CONTEXT_DEVICES>()[0].getInfo<CL_DEVICE_EXTENSIONS>(),
                testing::Not(testing::HasSubstr("fp64")));
    const cl::Program program(context, R"(
        #ifdef cl_khr_fp64
        typedef double real;
        #else
        typedef float real;
        #endif
        kernel void next(global real* x) { x[get_global_id(0)] += 1; })",
                              true);
    std::vector<float> values(64);
    cl::CommandQueue queue(context);
    const cl::Buffer buffer(context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(float), values.data());
    for (int round = 0; round < 4; ++round)
        cl::KernelFunctor<cl::Buffer>(program, "next")({queue, values.size()}, buffer);
    queue.enqueueReadBuffer(buffer, CL_TRUE, 0, values.size() * sizeof(float), values.data());
    EXPECT_THAT(values, testing::Each(4.0F));
}

} // namespace
} // namespace jcl::test
