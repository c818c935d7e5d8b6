#include <tests/bench/baselines/OpenCl.h>

#include <stdexcept>

namespace jcl::benchmarks {

std::vector<cl::Device> allDevices() {
    std::vector<cl::Platform> platforms;
    cl::Platform::get(&platforms);
    std::vector<cl::Device> all;
    for (const cl::Platform& platform : platforms) {
        std::vector<cl::Device> devices;
        platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
        all.insert(all.end(), devices.begin(), devices.end());
    }
    return all;
}

cl::Device firstDevice() {
    const cl::Device device = allDevices().at(0);
    const std::string platform = cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>();
    if (std::getenv("JCL_WORKERS") != nullptr && platform != "JCL")
        throw std::runtime_error("the ICD loader has put " + platform + " before the grid");
    return device;
}

cl::Device deviceNamed(const std::string& name) {
    for (const cl::Device& device : allDevices())
        if (device.getInfo<CL_DEVICE_NAME>().find(name) != std::string::npos) // Drivers pad names with spaces.
            return device;
    throw std::runtime_error("OpenCL has no device named " + name);
}

cl::Kernel build(const cl::Context& context, const std::string& source, const std::string& name) {
    const cl::Program program(context, source);
    try {
        program.build();
    } catch (const cl::BuildError& error) {
        throw std::runtime_error("cannot build " + name + ": " + error.getBuildLog().at(0).second);
    }
    return {program, name.c_str()};
}

cl::NDRange toRange(const std::vector<std::size_t>& sizes) {
    return sizes.size() == 1 ? cl::NDRange(sizes[0]) : cl::NDRange(sizes[0], sizes[1]);
}

void setArguments(cl::Kernel& kernel, const Launch& launch, const std::function<cl::Buffer(const Array&)>& bufferFor) {
    for (cl_uint i = 0; i < launch.parameters.size(); ++i) {
        const auto& parameter = launch.parameters[i];
        if (const auto* array = std::get_if<Array>(&parameter))
            kernel.setArg(i, bufferFor(*array));
        else if (const auto* local = std::get_if<Local>(&parameter))
            kernel.setArg(i, cl::Local(local->bytes));
        else if (const auto* integer = std::get_if<int>(&parameter))
            kernel.setArg(i, *integer);
        else
            kernel.setArg(i, std::get<float>(parameter));
    }
}

} // namespace jcl::benchmarks
