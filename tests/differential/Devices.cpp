#include <tests/differential/Devices.h>

#include <fmt/core.h>

namespace jcl::differential {
namespace {

void CL_CALLBACK printComplaint(const char* text, const void* /*details*/, std::size_t /*bytes*/, void* /*user*/) {
    fmt::print("driver: {}\n", text);
}

} // namespace

Devices::Devices(const std::vector<Kernel>& program) {
    std::vector<cl::Device> devices;
    cl::Platform::get().getDevices(CL_DEVICE_TYPE_ALL, &devices);
    context = cl::Context(devices, nullptr, printComplaint);
    for (const cl::Device& device : devices)
        queues.emplace_back(context, device);
    cl::Program built(context, sourceOf(program));
    try {
        built.build();
    } catch (const cl::BuildError& error) {
        for (const auto& [device, log] : error.getBuildLog())
            fmt::print(stderr, "{}\n", log);
        throw;
    }
    std::vector<cl::Kernel> all;
    built.createKernels(&all);
    for (const cl::Kernel& kernel : all)
        kernels[kernel.getInfo<CL_KERNEL_FUNCTION_NAME>()] = kernel;
}

} // namespace jcl::differential
