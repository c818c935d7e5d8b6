#include <tests/bench/baselines/NativeDevice.h>

#include <jcl/cli/bench/Timing.h>
#include <kernels/Embedded.h>
#include <tests/bench/baselines/OpenCl.h>

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <stdexcept>

namespace jcl::benchmarks {

struct NativeDevice::State {
    cl::Context context;
    cl::CommandQueue queue{context};
    cl::Kernel count = build(context, std::string(kernels::source("bench")), "addOne");
    cl::Kernel bulk{count.getInfo<CL_KERNEL_PROGRAM>(), "addOne"};
    cl::Buffer word{context, CL_MEM_READ_WRITE, sizeof(std::uint32_t)};
    std::uint32_t written = 0; ///< Outlives the write, which does not block.
    cl::Buffer words = {};
    std::size_t wordCount = 0;
    std::map<std::string, cl::Kernel> samples = {};
};

std::vector<std::string> NativeDevice::describeAll() {
    std::vector<std::string> lines;
    for (const cl::Device& device : allDevices())
        lines.push_back(fmt::format("{}: {} compute units, {} MiB, driver {}", device.getInfo<CL_DEVICE_NAME>(),
                                    device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(),
                                    device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>() >> 20,
                                    device.getInfo<CL_DRIVER_VERSION>()));
    return lines;
}

bool NativeDevice::hasGpu() {
    return std::ranges::any_of(allDevices(), [](const cl::Device& device) {
        // A simulator claims to be both.
        return (device.getInfo<CL_DEVICE_TYPE>() & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU)) == CL_DEVICE_TYPE_GPU;
    });
}

NativeDevice::NativeDevice(const std::string& name) : _state(new State{cl::Context(deviceNamed(name))}) {
    _state->count.setArg(0, _state->word);
}

NativeDevice::~NativeDevice() = default;

void NativeDevice::write(std::uint32_t value) {
    _state->written = value;
    _state->queue.enqueueWriteBuffer(_state->word, CL_FALSE, 0, sizeof value, &_state->written);
}

void NativeDevice::launch() {
    _state->queue.enqueueNDRangeKernel(_state->count, cl::NullRange, cl::NDRange(1));
}

void NativeDevice::finish() {
    _state->queue.finish();
}

std::uint32_t NativeDevice::read() {
    std::uint32_t value = 0;
    _state->queue.enqueueReadBuffer(_state->word, CL_TRUE, 0, sizeof value, &value);
    return value;
}

void NativeDevice::addOne(std::span<std::uint32_t> words) {
    if (_state->wordCount != words.size()) {
        _state->words = cl::Buffer(_state->context, CL_MEM_READ_WRITE, words.size_bytes());
        _state->wordCount = words.size();
        _state->bulk.setArg(0, _state->words);
    }
    _state->queue.enqueueWriteBuffer(_state->words, CL_FALSE, 0, words.size_bytes(), words.data());
    _state->queue.enqueueNDRangeKernel(_state->bulk, cl::NullRange, cl::NDRange(words.size()));
    _state->queue.enqueueReadBuffer(_state->words, CL_TRUE, 0, words.size_bytes(), words.data());
}

double NativeDevice::fromHost(Workload& workload) try {
    const Launch launch = workload.launch();
    if (!_state->samples.contains(launch.sample))
        _state->samples[launch.sample] = build(_state->context, sampleSource(launch.sample), launch.kernel);
    cl::Kernel& kernel = _state->samples[launch.sample];
    const cl::CommandQueue& queue = _state->queue;

    std::vector<std::pair<Array, cl::Buffer>> buffers;
    const double seconds = cli::secondsOf([&] {
        setArguments(kernel, launch, [&](const Array& array) {
            cl::Buffer buffer(_state->context, CL_MEM_READ_WRITE, array.bytes.size());
            if (array.use != Array::Use::Overwrite)
                queue.enqueueWriteBuffer(buffer, CL_FALSE, 0, array.bytes.size(), array.bytes.data());
            buffers.emplace_back(array, buffer);
            return buffer;
        });
        queue.enqueueNDRangeKernel(kernel, cl::NullRange, toRange(launch.range), toRange(launch.group));
        for (const auto& [array, buffer] : buffers)
            if (array.use != Array::Use::In)
                queue.enqueueReadBuffer(buffer, CL_FALSE, 0, array.bytes.size(), array.bytes.data());
        queue.finish();
    });
    buffers.clear();
    workload.check();
    return seconds;
} catch (const cl::Error& error) {
    throw std::runtime_error(fmt::format("hand-written OpenCL: {} returned {}", error.what(), error.err()));
}

} // namespace jcl::benchmarks
