#include <tests/icd/Platform.h>

#include <jcl/launch/Platforms.h>
#include <tests/support/TempFolder.h>

namespace jcl::test {

launch::LocalCluster& cluster() {
    static launch::LocalCluster workers;
    if (workers.workers().empty()) {
        for (int i = 0; i < 4; ++i)
            workers.add();
        setenv("JCL_WORKERS", workers.options().values().at("workers").c_str(), 1);
        setenv("JCL_KEY_FILE", workers.keyFile().c_str(), 1);
        static const TempFolder cache;
        launch::useJclOnly(cache.path());
    }
    return workers;
}

std::vector<cl::Device> allDevices() {
    cluster();
    std::vector<cl::Device> devices;
    cl::Platform::get().getDevices(CL_DEVICE_TYPE_ALL, &devices);
    return devices;
}

TwoDevices::TwoDevices()
    : devices{allDevices().at(0), allDevices().at(allDevices().size() > 1 ? 1 : 0)}, context(devices),
      queues{{context, devices[0]}, {context, devices[1]}}, program(built(R"(
        kernel void affine(global uint* x, uint factor, uint term) { x[get_global_id(0)] = factor * x[get_global_id(0)] + term; }
        kernel void add(global int* x, constant int* y) { x[get_global_id(0)] += y[get_global_id(0)]; }
        kernel void spin(global uint* x, uint turns) { for (uint i = 0; i < turns; ++i) *x = *x * *x + 12345; })")) {}

cl::Program TwoDevices::built(const std::string& text, const std::string& options) const {
    const cl::Program made(context, text);
    made.build(options.c_str());
    return made;
}

cl::Buffer TwoDevices::bufferOf(const Ints& values, cl_mem_flags flags) const {
    return {context, flags | CL_MEM_COPY_HOST_PTR, values.size() * sizeof(cl_int), const_cast<cl_int*>(values.data())};
}

Ints TwoDevices::contentsOf(const cl::Buffer& buffer) const {
    Ints values(buffer.getInfo<CL_MEM_SIZE>() / sizeof(cl_int));
    queues[0].enqueueReadBuffer(buffer, CL_TRUE, 0, values.size() * sizeof(cl_int), values.data());
    return values;
}

cl::Event TwoDevices::step(const cl::CommandQueue& queue, const cl::Buffer& buffer, cl_int factor, cl_int term,
                           const std::vector<cl::Event>& after) const {
    cl::Kernel kernel(program, "affine");
    kernel.setArg(0, buffer);
    kernel.setArg(1, factor);
    kernel.setArg(2, term);
    cl::Event event;
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, buffer.getInfo<CL_MEM_SIZE>() / sizeof(cl_int), 1, &after,
                               &event);
    return event;
}

} // namespace jcl::test
