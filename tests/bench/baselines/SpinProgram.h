#pragma once

#include <tests/bench/harness/Subprocess.h>

namespace jcl::benchmarks {

/// A program that knows only the first OpenCL device, and waits for each kernel before it enqueues the next.
class SpinProgram {
public:
    /// The flag with which this program becomes that one.
    static constexpr const char* serverFlag = "--serve-spin";
    static void serve();

    /// `environment` has words such as NAME=VALUE. Returns once the program has the checked result of a tiny kernel.
    explicit SpinProgram(std::vector<std::string> environment);

    /// Has it run kernels of about so many turns for so long. Does not wait.
    void start(double turns, double seconds);

    /// Waits for their end, and returns the turns a second.
    double rate() { return std::stod(_process.readLine()); }

private:
    Subprocess _process;
};

} // namespace jcl::benchmarks
