#pragma once

#include <tests/bench/harness/Subprocess.h>

namespace jcl::benchmarks {

/// A program that runs one kernel over its whole range on the first OpenCL device. For "matmul" and "mandelbrot", a
/// round writes the input, runs, and reads the result. For "nbody" and "stencil" it is a step on data that stays there.
/// For "serial" it is two kernels, of which one cannot split.
class PlainProgram {
public:
    /// The flag with which this program becomes that one.
    static constexpr const char* serverFlag = "--serve-plain";
    static void serve(const std::string& name, std::size_t items);

    /// `prefix` has words for `env`: settings, and perhaps a command that runs the rest.
    PlainProgram(std::vector<std::string> prefix, const std::string& name, std::size_t items);

    /// Runs so many more rounds, and returns the seconds for one.
    double run(std::size_t rounds);

    /// Of the last result.
    [[nodiscard]] const std::string& checksum() const { return _checksum; }

private:
    Subprocess _process;
    std::string _checksum;
};

} // namespace jcl::benchmarks
