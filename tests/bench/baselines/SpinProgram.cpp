#include <tests/bench/baselines/SpinProgram.h>

#include <jcl/cli/bench/Timing.h>
#include <jcl/system/ChildProcess.h>
#include <tests/bench/baselines/OpenCl.h>
#include <tests/bench/workloads/Spin.h>

#include <fmt/core.h>

#include <unistd.h>

#include <iostream>
#include <random>

namespace jcl::benchmarks {
namespace {

std::vector<std::string> asSpinProgram(std::vector<std::string> words) {
    words.insert(words.end(), {system::ownProgram(), SpinProgram::serverFlag});
    return words;
}

} // namespace

void SpinProgram::serve() {
    Subprocess::limitLife(lifeSeconds);
    const cl::Context context(firstDevice());
    const cl::CommandQueue queue(context);
    cl::Kernel kernel = build(context, spin::source, "spin");
    std::vector<cl_uint> words(2 * spin::items);
    const cl::Buffer data(context, words.begin(), words.end(), false);
    kernel.setArg(0, data);
    std::mt19937 random(getpid());
    std::uint64_t total = 0;
    double turns = 2;
    double seconds = 0;
    do {
        double spent = 0;
        double counted = 0;
        do {
            const auto now = static_cast<cl_uint>(turns * std::uniform_real_distribution(0.5, 1.5)(random));
            const double length = cli::secondsOf([&] {
                kernel.setArg(1, now);
                queue.enqueueNDRangeKernel(kernel, cl::NullRange, spin::items, 1);
                queue.finish();
            });
            total += now;
            counted +=
                now * std::min((seconds - spent) / length, 1.0); // what runs once others have stopped does not count
            spent += length;
        } while (spent < seconds);
        cl::copy(queue, data, words.begin(), words.end());
        spin::check(words, total);
        std::cout << (seconds > 0 ? counted / seconds : 0) << '\n' << std::flush;
    } while (std::cin >> turns >> seconds);
}

SpinProgram::SpinProgram(std::vector<std::string> environment)
    : _process("env", asSpinProgram(std::move(environment))) {
    rate();
}

void SpinProgram::start(double turns, double seconds) {
    _process.writeLine(fmt::format("{} {}", turns, seconds));
}

} // namespace jcl::benchmarks
