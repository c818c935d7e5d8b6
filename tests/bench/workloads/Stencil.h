#pragma once

#include <tests/bench/workloads/Workload.h>

namespace jcl::benchmarks {

/// A 5-point stencil of floats. Its plate is a profile along x plus one along y. Diffusion keeps that form, so every
/// cell can be checked after any number of steps by diffusing the two profiles alone.
class Stencil : public Workload {
public:
    /// The work-items in a group, all of one row. It must divide the width.
    static constexpr std::size_t group = 256;

    Stencil(std::size_t width, std::size_t height);

    Launch launch() override;
    void check() override;

    /// Throws unless `plate` is the one after so many steps.
    void checkAfter(std::size_t steps, std::span<const float> plate) const;

    [[nodiscard]] std::size_t rowBytes() const { return _alongX.size() * sizeof(float); }

private:
    std::vector<double> _alongX;
    std::vector<double> _alongY;
    std::vector<float> _before;
    std::vector<float> _after;
};

} // namespace jcl::benchmarks
