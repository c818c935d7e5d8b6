#include <tests/bench/baselines/NativeSimulation.h>

#include <jcl/cli/bench/Timing.h>

namespace jcl::benchmarks {

NativeSimulation::NativeSimulation(const cl::Device& device, const Launch& launch)
    : _range(launch.range), _group(toRange(launch.group)) {
    const cl::Context context(device);
    _queue = cl::CommandQueue(context);
    const auto copyOf = [&](const Array& array) {
        return cl::Buffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, array.bytes.size(), array.bytes.data());
    };
    _states = {copyOf(launch.array(Array::Use::In)), copyOf(launch.array(Array::Use::Overwrite))};
    _kernels[0] = build(context, sampleSource(launch.sample), launch.kernel);
    _kernels[1] = cl::Kernel(_kernels[0].getInfo<CL_KERNEL_PROGRAM>(), launch.kernel.c_str());
    for (const std::size_t turn : {0, 1}) {
        std::size_t next = 0;
        setArguments(_kernels[turn], launch, [&](const Array& array) {
            if (array.use != Array::Use::InOut)
                return _states[array.use == Array::Use::In ? turn : 1 - turn];
            if (turn == 0)
                _inPlace.push_back(copyOf(array));
            return _inPlace[next++];
        });
    }
}

double NativeSimulation::advance(std::size_t steps) {
    return cli::secondsOf([&] {
        for (std::size_t i = 0; i < steps; ++i, swap())
            enqueue(0, _range.back());
        _queue.finish();
    });
}

std::vector<float> NativeSimulation::state() {
    std::vector<float> values(_states[_turn].getInfo<CL_MEM_SIZE>() / sizeof(float));
    _queue.enqueueReadBuffer(_states[_turn], CL_TRUE, 0, values.size() * sizeof(float), values.data());
    return values;
}

void NativeSimulation::enqueue(std::size_t first, std::size_t count) const {
    if (_range.size() == 1)
        _queue.enqueueNDRangeKernel(_kernels[_turn], {first}, {count}, _group);
    else
        _queue.enqueueNDRangeKernel(_kernels[_turn], {0, first}, {_range[0], count}, _group);
}

} // namespace jcl::benchmarks
