// The C++ side of benchmark.py, which has the same two programs. It prints seconds per launch, or the peak of memory.

#include <jcl/jcl.h>

#include <algorithm>
#include <cstdio>

#include <sys/resource.h>

namespace {

double secondsPerLaunch(const jcl::Grid& grid, const jcl::Kernel& add) {
    constexpr int launches = 1000;
    const jcl::Buffer<int> word(1);
    std::vector<double> times(21);
    for (double& time : times) {
        const auto began = std::chrono::steady_clock::now();
        for (int i = 0; i < launches; ++i)
            grid.submit(jcl::Job(add).range(1).args(word, 1));
        word.sync();
        time = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count() / launches;
    }
    if (word.read().front() != launches * std::ssize(times))
        throw jcl::Error("a launch was lost");
    std::ranges::sort(times);
    return times[times.size() / 2];
}

double grownBytes(const jcl::Grid& grid, const jcl::Kernel& add) {
    const auto peak = [] {
        rusage usage{};
        getrusage(RUSAGE_SELF, &usage);
        return 1024.0 * static_cast<double>(usage.ru_maxrss);
    };
    grid.submit(jcl::Job(add).range(1).args(jcl::Buffer<int>(1), 1)).get();
    std::vector<int> words(std::size_t{1} << 28, 1);
    const double before = peak();
    grid.submit(jcl::Job(add).range(words.size()).args(jcl::Buffer<int>::borrow(words), 1));
    if (std::ranges::count(words, 2) != std::ssize(words))
        throw jcl::Error("the results are wrong");
    return peak() - before;
}

} // namespace

int main(int count, char** words) try {
    const jcl::Grid grid = jcl::Grid::open();
    const jcl::Kernel add =
        jcl::Program::fromSource("kernel void add(global int* x, int n) { x[get_global_id(0)] += n; }").kernel("add");
    const bool streams = count > 1 && std::string_view(words[1]) == "stream";
    std::printf("%g\n", streams ? secondsPerLaunch(grid, add) : grownBytes(grid, add));
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
