#include <tests/bench/baselines/OpenClProgram.h>

#include <jcl/cli/bench/Measures.h>
#include <jcl/system/ChildProcess.h>
#include <kernels/Embedded.h>
#include <tests/bench/baselines/NativeDevice.h>
#include <tests/bench/baselines/OpenCl.h>
#include <tests/bench/harness/MemoryWatch.h>

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <iostream>

#include <unistd.h>

namespace jcl::benchmarks {
namespace {

/// Every buffer is written, counted up by a kernel of its own, and read back.
class Churn {
public:
    explicit Churn(const cl::Device& device)
        : _context(device), _queue(_context),
          _program(build(_context, std::string(kernels::source("bench")), "addOne").getInfo<CL_KERNEL_PROGRAM>()) {}

    void run(std::size_t objects) {
        constexpr cl_uint launches = 8;
        std::array<cl_uint, 100> words{};
        for (std::size_t done = 0; done < objects; done += words.size()) {
            for (cl_uint& word : words) {
                const cl::Buffer buffer(_context, CL_MEM_READ_WRITE, 4096);
                cl::Kernel kernel(_program, "addOne");
                kernel.setArg(0, buffer);
                std::array<cl::Event, launches + 2> events;
                _queue.enqueueWriteBuffer(buffer, CL_FALSE, 0, sizeof word, &word, nullptr, &events.front());
                for (cl_uint i = 1; i <= launches; ++i)
                    _queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1, cl::NullRange, nullptr, &events.at(i));
                _queue.enqueueReadBuffer(buffer, CL_FALSE, 0, sizeof word, &word, nullptr, &events.back());
            }
            _queue.finish();
            if (std::ranges::count(words, launches * ((done / words.size()) + 1)) != std::ssize(words))
                throw std::runtime_error("a buffer came back with a wrong count");
        }
    }

private:
    cl::Context _context;
    cl::CommandQueue _queue;
    cl::Program _program;
};

} // namespace

void OpenClProgram::serve(const std::string& type, std::size_t bulkBytes) {
    Subprocess::limitLife(10); // PoCL-Remote often hangs, as it starts and later
    // One of its threads reads whatever comes on descriptor 0, so that gets a pipe on which nothing comes.
    FILE* requests = fdopen(dup(STDIN_FILENO), "r");
    std::array<int, 2> silent{};
    if (pipe(silent.data()) != 0 || dup2(silent[0], STDIN_FILENO) < 0)
        throw std::system_error(errno, std::generic_category());
    const std::vector<cl::Device> all = allDevices();
    const auto device = std::ranges::find_if(all, [&](const cl::Device& one) {
        return (one.getInfo<CL_DEVICE_TYPE>() & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU)) ==
               (type == "gpu" ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU);
    });
    if (device == all.end())
        throw std::runtime_error("OpenCL has no " + type);
    const std::string name = device->getInfo<CL_DEVICE_NAME>();
    NativeDevice route(name);
    cli::Measures measures(bulkBytes);
    cli::Measures::wait(route);
    Subprocess::limitLife(lifeSeconds);
    std::cout << cl::Platform(device->getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_VERSION>() << '\n'
              << name << '\n'
              << std::flush;

    std::optional<Churn> churn;
    const std::map<std::string, double (*)(cli::Route&)> small{
        {"wait", cli::Measures::wait}, {"stream", cli::Measures::stream}, {"exchange", cli::Measures::exchange}};
    for (std::array<char, 32> word{}; std::fscanf(requests, "%31s", word.data()) == 1;) {
        const std::string request = word.data();
        double answer = 0;
        Subprocess::limitLife(small.contains(request) || request == "bulk" ? 12 : lifeSeconds);
        if (small.contains(request)) {
            answer = small.at(request)(route);
        } else if (request == "bulk") {
            answer = measures.bulk([&](auto words) { route.addOne(words); });
        } else {
            (churn ? *churn : churn.emplace(*device)).run(std::stoul(request));
            answer = static_cast<double>(MemoryWatch::resident(getpid()));
        }
        Subprocess::limitLife(lifeSeconds);
        std::cout << fmt::format("{}\n", answer) << std::flush;
    }
}

OpenClProgram::OpenClProgram(std::vector<std::string> prefix, const std::string& type, std::size_t bulkBytes) {
    prefix.insert(prefix.end(), {system::ownProgram(), serverFlag, type, std::to_string(bulkBytes)});
    _process.emplace(prefix.front(), std::vector(prefix.begin() + 1, prefix.end()));
    _platform = _process->readLine();
    _device = _process->readLine();
}

double OpenClProgram::measure(const std::string& name) {
    _process->writeLine(name);
    return std::stod(_process->readLine());
}

double OpenClProgram::churn(std::size_t objects) {
    return measure(std::to_string(objects));
}

} // namespace jcl::benchmarks
