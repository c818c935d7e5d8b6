#include <tests/bench/workloads/Stencil.h>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <stdexcept>

namespace jcl::benchmarks {
namespace {

constexpr float diffusionRate = 0.2F;

/// Noise on a slope, which is slow to level out and has no flat zeros that could decay into denormals. It lies around
/// zero, because floats would lose the small changes of late steps on top of a large mean.
std::vector<double> roughSlope(std::size_t size, unsigned seed) {
    std::minstd_rand random(seed);
    std::uniform_real_distribution<double> noise(-1, 0);
    std::vector<double> profile(size);
    for (std::size_t i = 0; i < size; ++i)
        profile[i] = noise(random) + static_cast<double>(i) / static_cast<double>(size);
    return profile;
}

std::vector<double> diffused(std::vector<double> profile, std::size_t steps) {
    const std::size_t last = profile.size() - 1;
    std::vector<double> next(profile.size());
    for (; steps > 0; --steps, profile.swap(next))
        for (std::size_t i = 0; i <= last; ++i)
            next[i] = profile[i] +
                      diffusionRate * (profile[i > 0 ? i - 1 : 0] + profile[std::min(i + 1, last)] - 2 * profile[i]);
    return profile;
}

} // namespace

Stencil::Stencil(std::size_t width, std::size_t height)
    : _alongX(roughSlope(width, 1)), _alongY(roughSlope(height, 2)), _before(width * height), _after(width * height) {
    for (std::size_t y = 0; y < height; ++y)
        for (std::size_t x = 0; x < width; ++x)
            _before[y * width + x] = static_cast<float>(_alongX[x] + _alongY[y]);
}

Launch Stencil::launch() {
    using enum Array::Use;
    const std::size_t width = _alongX.size();
    const std::size_t height = _alongY.size();
    return {"stencil",
            "stencil",
            {width, height},
            {group, 1},
            {Array(In, _before, width, width), Array(Overwrite, _after, width), static_cast<int>(width),
             static_cast<int>(height), diffusionRate}};
}

void Stencil::check() {
    checkAfter(1, _after);
    std::ranges::fill(_after, 0.0F);
}

void Stencil::checkAfter(std::size_t steps, std::span<const float> plate) const {
    if (plate.size() != _before.size())
        throw std::runtime_error(fmt::format("wrong result: {} cells for {}", plate.size(), _before.size()));
    const std::vector<double> alongX = diffused(_alongX, steps);
    const std::vector<double> alongY = diffused(_alongY, steps);
    const double tolerance = 5e-7 + 3e-7 * std::sqrt(static_cast<double>(steps)); // Each step rounds anew.
    for (std::size_t y = 0; y < alongY.size(); ++y) {
        for (std::size_t x = 0; x < alongX.size(); ++x) {
            const float found = plate[y * alongX.size() + x];
            if (!(std::abs(found - (alongX[x] + alongY[y])) <= tolerance))
                throw std::runtime_error(fmt::format("wrong result: after {} steps, cell ({}, {}) is {} and not {}",
                                                     steps, x, y, found, alongX[x] + alongY[y]));
        }
    }
}

} // namespace jcl::benchmarks
