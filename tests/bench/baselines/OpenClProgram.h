#pragma once

#include <tests/bench/harness/Subprocess.h>

#include <optional>

namespace jcl::benchmarks {

/// Plain OpenCL in a process of its own, on the first device of whichever platform its environment gives it.
class OpenClProgram {
public:
    /// The flag with which this program becomes that one. The type of device and the size of bulk follow it.
    static constexpr const char* serverFlag = "--serve-opencl";
    /// Prints its platform's name, and then answers each line of input with a number.
    static void serve(const std::string& type, std::size_t bulkBytes);

    /// `prefix` is a command that runs the rest of its words, such as `env` or `jcl launch`. `type` is "gpu" or "cpu".
    /// Throws if it does not start within some seconds.
    OpenClProgram(std::vector<std::string> prefix, const std::string& type, std::size_t bulkBytes);

    [[nodiscard]] const std::string& platform() const { return _platform; }
    [[nodiscard]] const std::string& device() const { return _device; }
    [[nodiscard]] int pid() const { return _process.value().pid(); }

    /// The seconds of one sample of "wait", "stream", "exchange" or "bulk". Throws if it takes over 12 s.
    double measure(const std::string& name);
    /// Makes, uses and releases so many buffers and kernels, and ten times as many events. Returns its resident bytes.
    double churn(std::size_t objects);

private:
    std::optional<Subprocess> _process;
    std::string _platform;
    std::string _device;
};

} // namespace jcl::benchmarks
