#pragma once

#include <jcl/cli/bench/Route.h>
#include <tests/bench/workloads/Workload.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace jcl::benchmarks {

/// One device, driven by hand-written OpenCL on one in-order queue, with no part of JCL.
class NativeDevice : public cli::Route {
public:
    /// A line on each device of this machine.
    static std::vector<std::string> describeAll();

    static bool hasGpu();

    /// Opens the first device of that name.
    explicit NativeDevice(const std::string& name);
    ~NativeDevice() override;

    void write(std::uint32_t value) override;
    void launch() override;
    void finish() override;
    std::uint32_t read() override;

    /// Writes the words to a buffer that is kept for the next call, adds one to each, and reads them back.
    void addOne(std::span<std::uint32_t> words);

    /// The seconds that it takes to create buffers, write, launch and read, without the build. Then checks the results.
    double fromHost(Workload& workload);

private:
    struct State;
    std::unique_ptr<State> _state;
};

} // namespace jcl::benchmarks
