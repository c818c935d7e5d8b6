#pragma once

#include <jcl/launch/LocalCluster.h>

#include <CL/opencl.hpp>
#include <gmock/gmock.h>

#include <numeric>

namespace jcl::test {

using Ints = std::vector<cl_int>;

/// The workers behind the platform, which is JCL's alone. The first two serve most tests; the others are there to be
/// lost.
launch::LocalCluster& cluster();
std::vector<cl::Device> allDevices();

/// The code with which `call` fails, or CL_SUCCESS.
template <class Call> cl_int codeOf(Call call) {
    try {
        call();
        return CL_SUCCESS;
    } catch (const cl::Error& error) {
        return error.err();
    }
}
#define EXPECT_CODE(code, ...) EXPECT_EQ(::jcl::test::codeOf([&] { __VA_ARGS__; }), code)

inline Ints counting(std::size_t count, cl_int first = 0) {
    Ints values(count);
    std::iota(values.begin(), values.end(), first);
    return values;
}

/// A context with the devices of two workers, an in-order queue on each, and some kernels. With
/// JCL_SINGLE_DEVICE=on, both are the virtual device.
class TwoDevices : public testing::Test {
protected:
    TwoDevices();

    [[nodiscard]] cl::Program built(const std::string& text, const std::string& options = "") const;
    [[nodiscard]] cl::Buffer bufferOf(const Ints& values, cl_mem_flags flags = 0) const;
    /// All of it, through the first queue.
    [[nodiscard]] Ints contentsOf(const cl::Buffer& buffer) const;
    /// Enqueues `x = factor * x + term` on all of the buffer.
    cl::Event step(const cl::CommandQueue& queue, const cl::Buffer& buffer, cl_int factor, cl_int term,
                   const std::vector<cl::Event>& after = {}) const; // NOLINT(modernize-use-nodiscard)

    std::vector<cl::Device> devices;
    cl::Context context;
    std::vector<cl::CommandQueue> queues;
    cl::Program program;
};

} // namespace jcl::test
