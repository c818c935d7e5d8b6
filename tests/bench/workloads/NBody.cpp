#include <tests/bench/workloads/Workload.h>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <stdexcept>

namespace jcl::benchmarks {
namespace {

using Vector = std::array<float, 4>;

constexpr std::size_t bodyGroup = 256;
constexpr float timeStep = 1;
constexpr float softening = 0.1F;
constexpr double speedTolerance = 5e-3; // Speeds are about 1, and each is a sum in single precision over all bodies.

/// Bodies at rest in the unit cube, with a total mass of 1.
class NBody : public Workload {
public:
    explicit NBody(std::size_t count) : _positions(count), _velocities(count), _moved(count) {
        std::minstd_rand random;
        std::uniform_real_distribution<float> place(0, 1);
        for (Vector& position : _positions)
            position = {place(random), place(random), place(random), 1 / static_cast<float>(count)};
    }

    Launch launch() override {
        using enum Array::Use;
        return {"nbody",
                "nbody",
                {_positions.size()},
                {bodyGroup},
                {Array(In, _positions, 0), Array(InOut, _velocities), Array(Overwrite, _moved),
                 Local{bodyGroup * sizeof(Vector)}, static_cast<int>(_positions.size()), timeStep, softening}};
    }

    void check() override {
        const std::size_t count = _positions.size();
        for (std::size_t body = 0; body < count; ++body)
            for (std::size_t axis = 0; axis < 3; ++axis)
                expect("position", body, _moved[body][axis],
                       _positions[body][axis] + _velocities[body][axis] * timeStep);

        constexpr std::size_t samples = 16;
        for (std::size_t i = 0; i < samples; ++i) {
            const std::size_t body = i * (count - 1) / (samples - 1);
            const std::array<double, 3> pull = acceleration(_positions[body]);
            for (std::size_t axis = 0; axis < 3; ++axis)
                expect("velocity", body, _velocities[body][axis], pull[axis] * timeStep);
        }
        std::fill(_velocities.begin(), _velocities.end(), Vector{});
        std::fill(_moved.begin(), _moved.end(), Vector{});
    }

private:
    static void expect(const char* what, std::size_t body, double found, double expected) {
        if (!(std::abs(found - expected) <= speedTolerance))
            throw std::runtime_error(
                fmt::format("wrong result: body {} has {} {} where {} was expected", body, what, found, expected));
    }

    [[nodiscard]] std::array<double, 3> acceleration(const Vector& self) const {
        std::array<double, 3> sum{};
        for (const Vector& other : _positions) {
            const std::array<double, 3> to = {other[0] - self[0], other[1] - self[1], other[2] - self[2]};
            const double square = to[0] * to[0] + to[1] * to[1] + to[2] * to[2] + softening * softening;
            const double pull = other[3] / (square * std::sqrt(square));
            for (std::size_t axis = 0; axis < 3; ++axis)
                sum[axis] += pull * to[axis];
        }
        return sum;
    }

    std::vector<Vector> _positions;
    std::vector<Vector> _velocities;
    std::vector<Vector> _moved;
};

} // namespace

std::unique_ptr<Workload> makeNBody(std::size_t items) {
    return std::make_unique<NBody>(wholeGroups(items, bodyGroup));
}

} // namespace jcl::benchmarks
