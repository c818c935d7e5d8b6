#pragma once

#include <tests/bench/baselines/OpenCl.h>
#include <tests/bench/workloads/Simulation.h>

#include <array>

namespace jcl::benchmarks {

/// A simulation in hand-written OpenCL on one in-order queue: it enqueues all the steps, and then finishes.
class NativeSimulation : public Simulation {
public:
    /// Copies the launch's arrays to the device.
    NativeSimulation(const cl::Device& device, const Launch& launch);

    double advance(std::size_t steps) override;
    std::vector<float> state() override;

    // The pieces of a step, for those who run only a part of the range.

    [[nodiscard]] const cl::CommandQueue& queue() const { return _queue; }

    /// What this step writes.
    [[nodiscard]] const cl::Buffer& output() const { return _states[1 - _turn]; }

    /// Enqueues this step for `count` ids of the last dimension.
    void enqueue(std::size_t first, std::size_t count) const;

    /// Goes on to the next step.
    void swap() { _turn = 1 - _turn; }

private:
    cl::CommandQueue _queue;
    std::vector<std::size_t> _range;
    cl::NDRange _group;
    std::vector<cl::Buffer> _inPlace;
    std::array<cl::Buffer, 2> _states;
    std::array<cl::Kernel, 2> _kernels; ///< Each reads the state of its own index.
    std::size_t _turn = 0;
};

} // namespace jcl::benchmarks
