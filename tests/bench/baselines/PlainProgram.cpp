#include <tests/bench/baselines/PlainProgram.h>

#include <jcl/cli/bench/Timing.h>
#include <jcl/protocol/Bytes.h>
#include <jcl/protocol/Seal.h>
#include <jcl/system/ChildProcess.h>
#include <tests/bench/baselines/NativeSimulation.h>
#include <tests/bench/workloads/Stencil.h>

#include <fmt/core.h>

#include <cmath>
#include <iostream>

namespace jcl::benchmarks {
namespace {

void serveSteps(const cl::Device& device, Workload& workload) {
    NativeSimulation simulation(device, workload.launch());
    for (std::size_t rounds = 0; std::cin >> rounds;) {
        const double seconds = simulation.advance(rounds);
        fmt::print("{} {}\n", seconds, protocol::checksumOf(protocol::packed(simulation.state())));
    }
}

void serveRuns(const cl::Device& device, Workload& workload) {
    const Launch launch = workload.launch();
    const cl::Context context(device);
    const cl::CommandQueue queue(context);
    cl::Kernel kernel = build(context, sampleSource(launch.sample), launch.kernel);
    std::vector<std::pair<Array, cl::Buffer>> buffers;
    setArguments(kernel, launch, [&](const Array& array) {
        return buffers.emplace_back(array, cl::Buffer(context, CL_MEM_READ_WRITE, array.bytes.size())).second;
    });
    const std::span<std::byte> result = launch.array(Array::Use::Overwrite).bytes;
    for (std::size_t rounds = 0; std::cin >> rounds; workload.check()) {
        const double seconds = cli::secondsOf([&] {
            for (std::size_t round = 0; round < rounds; ++round) {
                for (const auto& [array, buffer] : buffers) {
                    if (array.use == Array::Use::In)
                        queue.enqueueWriteBuffer(buffer, CL_FALSE, 0, array.bytes.size(), array.bytes.data());
                }
                queue.enqueueNDRangeKernel(kernel, cl::NullRange, toRange(launch.range), toRange(launch.group));
                queue.enqueueReadBuffer(buffers.back().second, CL_TRUE, 0, result.size(), result.data());
            }
        });
        fmt::print("{} {}\n", seconds,
                   protocol::checksumOf({reinterpret_cast<const char*>(result.data()), result.size()}));
    }
}

void servePhotons(const cl::Device& device, std::size_t photons) {
    const cl::Context context(device);
    const cl::CommandQueue queue(context);
    cl::Kernel kernel = build(context, sampleSource("undeclared"), "photons");
    std::vector<cl_uint> tally(64 * 64 * 64);
    std::vector<cl_ulong> list(photons / 16);
    cl_uint count = 0;
    const std::array sizes{tally.size() * sizeof(cl_uint), sizeof count, list.size() * sizeof(cl_ulong)};
    std::vector<cl::Buffer> buffers;
    for (cl_uint i = 0; i < sizes.size(); ++i)
        kernel.setArg(i, buffers.emplace_back(context, CL_MEM_READ_WRITE, sizes[i]));
    kernel.setArg(3, static_cast<cl_uint>(list.size()));
    for (std::size_t rounds = 0; std::cin >> rounds;) {
        const double seconds = cli::secondsOf([&] {
            for (std::size_t round = 0; round < rounds; ++round) {
                for (const std::size_t i : {0, 1})
                    queue.enqueueFillBuffer(buffers[i], cl_uint{0}, 0, sizes[i]);
                queue.enqueueNDRangeKernel(kernel, cl::NullRange, photons, 64);
                queue.enqueueReadBuffer(buffers[0], CL_FALSE, 0, sizes[0], tally.data());
                queue.enqueueReadBuffer(buffers[1], CL_TRUE, 0, sizes[1], &count);
                if (count == 0 || count > list.size())
                    throw std::runtime_error("the list of photons is empty or full");
                queue.enqueueReadBuffer(buffers[2], CL_TRUE, 0, count * sizeof(cl_ulong), list.data());
            }
        });
        std::sort(list.begin(), list.begin() + count);
        fmt::print("{} {}\n", seconds, protocol::checksumOf(protocol::packed(tally) + protocol::packed(list)));
    }
}

/// A cheap kernel that can split takes turns with one that cannot, on the same data.
void serveSerial(const cl::Device& device, std::size_t items) {
    constexpr const char* source = R"(
        kernel void scramble(global uint* x) {
            uint v = x[get_global_id(0)];
            for (int i = 0; i < 8; ++i) v = v * 1664525 + 1013904223 ^ v >> 13;
            x[get_global_id(0)] = v;
        }
        kernel void chain(global uint* x, uint n) { for (uint i = 1; i < n; ++i) x[i] += x[i - 1] * x[i - 1] >> 3; })";
    const cl::Context context(device);
    const cl::CommandQueue queue(context);
    cl::Kernel scramble = build(context, source, "scramble");
    cl::Kernel chain(scramble.getInfo<CL_KERNEL_PROGRAM>(), "chain");
    std::vector<cl_uint> words(items, 1);
    const cl::Buffer buffer(context, words.begin(), words.end(), false);
    scramble.setArg(0, buffer);
    chain.setArg(0, buffer);
    chain.setArg(1, static_cast<cl_uint>(items));
    for (std::size_t rounds = 0; std::cin >> rounds;) {
        const double seconds = cli::secondsOf([&] {
            for (std::size_t round = 0; round < rounds; ++round) {
                queue.enqueueNDRangeKernel(scramble, cl::NullRange, items, 64);
                queue.enqueueNDRangeKernel(chain, cl::NullRange, 1, 1);
            }
            queue.enqueueReadBuffer(buffer, CL_TRUE, 0, items * sizeof(cl_uint), words.data());
        });
        fmt::print("{} {}\n", seconds, protocol::checksumOf(protocol::packed(words)));
    }
}

std::vector<std::string> asPlainProgram(std::vector<std::string> words, const std::string& name, std::size_t items) {
    words.insert(words.end(), {system::ownProgram(), PlainProgram::serverFlag, name, std::to_string(items)});
    return words;
}

} // namespace

void PlainProgram::serve(const std::string& name, std::size_t items) {
    Subprocess::limitLife(lifeSeconds);
    const cl::Device device = firstDevice();
    const std::size_t side = wholeGroups(static_cast<std::size_t>(std::sqrt(items)), Stencil::group);
    if (name == "photons")
        servePhotons(device, items);
    else if (name == "serial")
        serveSerial(device, items);
    else if (name == "nbody" || name == "stencil")
        serveSteps(device, *(name == "nbody" ? makeNBody(items) : std::make_unique<Stencil>(side, side)));
    else
        serveRuns(device, *(name == "matmul" ? makeMatmul(items) : makeMandelbrot(items)));
}

PlainProgram::PlainProgram(std::vector<std::string> prefix, const std::string& name, std::size_t items)
    : _process("env", asPlainProgram(std::move(prefix), name, items)) {}

double PlainProgram::run(std::size_t rounds) {
    _process.writeLine(std::to_string(rounds));
    const std::string line = _process.readLine();
    _checksum = line.substr(line.find(' '));
    return std::stod(line) / static_cast<double>(rounds);
}

} // namespace jcl::benchmarks
