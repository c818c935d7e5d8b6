#include <tests/bench/baselines/Bandwidth.h>

#include <jcl/cli/bench/Timing.h>
#include <jcl/system/Memory.h>
#include <tests/bench/workloads/Noise.h>

#include <algorithm>
#include <array>
#include <numeric>

namespace jcl::benchmarks {

Bandwidth::Bandwidth(const cl::Device& device, std::size_t count) {
    const cl::Context context(device);
    const std::size_t units = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>();
    const bool isCpu = (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) != 0;
    const std::size_t group = isCpu ? 1 : 256;
    const std::array<std::size_t, 3> items = {8 * units * group, 32 * units * group, 128 * units * group};
    _queue = cl::CommandQueue(context);
    if (isCpu)
        _memory = system::allocateZeros(count * sizeof(float));
    _values = cl::Buffer(context, CL_MEM_READ_WRITE | (isCpu ? CL_MEM_USE_HOST_PTR : 0), count * sizeof(float),
                         _memory.get());
    _sums = cl::Buffer(context, CL_MEM_WRITE_ONLY, items.back() * sizeof(float));

    cl::Kernel make = build(context, sampleSource("noise") + sampleSource("bandwidth"), "makeNoise");
    make.setArg(0, _values);
    cl::Kernel readAll(make.getInfo<CL_KERNEL_PROGRAM>(), "readAll");
    readAll.setArg(0, _values);
    readAll.setArg(1, static_cast<cl_uint>(count / 4));
    readAll.setArg(2, _sums);
    cl::Kernel copyHalf(make.getInfo<CL_KERNEL_PROGRAM>(), "copyHalf");
    copyHalf.setArg(0, _values);
    copyHalf.setArg(1, static_cast<cl_uint>(count / 8));

    const auto launches = [&](const cl::Kernel& kernel) {
        std::vector<Way> ways;
        ways.reserve(items.size());
        for (const std::size_t size : items)
            ways.emplace_back(
                [=, queue = _queue] { queue.enqueueNDRangeKernel(kernel, cl::NullRange, {size}, {group}); });
        return ways;
    };
    const auto expectRead = [&](double exact) {
        std::vector<float> sums(items.back());
        _queue.enqueueFillBuffer(_sums, 0.0F, 0, sums.size() * sizeof(float));
        _read();
        _queue.enqueueReadBuffer(_sums, CL_TRUE, 0, sums.size() * sizeof(float), sums.data());
        expectSum(std::accumulate(sums.begin(), sums.end(), 0.0), exact, 1e-5);
    };

    _queue.enqueueNDRangeKernel(make, cl::NullRange, {count});
    _read = fastest(launches(readAll));
    expectRead(sumOfNoise(count));

    const std::size_t half = count / 2 * sizeof(float);
    std::vector<Way> copies = launches(copyHalf);
    copies.emplace_back(
        [half, queue = _queue, values = _values] { queue.enqueueCopyBuffer(values, values, 0, half, half); });
    _copy = fastest(copies);
    _queue.enqueueFillBuffer(_values, cl_float4{}, half, half);
    _copy();
    expectRead(2 * sumOfNoise(count / 2));
}

double Bandwidth::secondsFor(const Way& way, int passes) const {
    _queue.finish();
    const double seconds = cli::secondsOf([&] {
        for (int i = 0; i < passes; ++i)
            way();
        _queue.finish();
    });
    return seconds / passes;
}

Bandwidth::Way Bandwidth::fastest(const std::vector<Way>& ways) const {
    std::vector<cli::Contender> choices;
    choices.reserve(ways.size());
    for (const Way& way : ways)
        choices.push_back({"", [&] { return secondsFor(way, 1); }});
    const std::vector<double> seconds = cli::Rounds{.least = 1, .most = 7, .seconds = 0.6}.medians(choices);
    return ways.at(std::ranges::min_element(seconds) - seconds.begin());
}

} // namespace jcl::benchmarks
