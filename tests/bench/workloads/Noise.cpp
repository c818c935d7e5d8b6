#include <tests/bench/workloads/Noise.h>

#include <tests/bench/workloads/Parallel.h>

#include <fmt/core.h>

#include <atomic>
#include <cmath>
#include <stdexcept>

namespace jcl::benchmarks {

double sumOfNoise(std::size_t count) {
    std::atomic<std::int64_t> total = 0;
    onAllCores(count, [&](std::size_t begin, std::size_t end) {
        std::int64_t part = 0;
        for (std::size_t i = begin; i < end; ++i)
            part += static_cast<std::int32_t>(noiseAt(i) * 0x1p24F);
        total += part;
    });
    return static_cast<double>(total) * 0x1p-24;
}

double expectSum(double found, double exact, double tolerance) {
    const double error = std::abs(found - exact) / exact;
    if (!(error <= tolerance))
        throw std::runtime_error(fmt::format("wrong result: a sum is {} where {} was expected", found, exact));
    return error;
}

} // namespace jcl::benchmarks
