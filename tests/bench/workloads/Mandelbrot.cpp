#include <tests/bench/workloads/Workload.h>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <stdexcept>

namespace jcl::benchmarks {
namespace {

constexpr std::size_t rowGroup = 16;
constexpr int iterations = 1000;
constexpr float centreX = -0.6F;
constexpr float centreY = 0.3F; // Off the axis, so that the two halves differ in cost.
constexpr float span = 3;
constexpr std::uint8_t unpainted = 1; // Darker than any of the palette's channels, and not black.

class Mandelbrot : public Workload {
public:
    explicit Mandelbrot(std::size_t side) : _side(side), _pixels(3 * side * side, unpainted) {}

    Launch launch() override {
        const int side = static_cast<int>(_side);
        return {"mandelbrot",
                "mandelbrot",
                {_side, _side},
                {rowGroup, 1},
                {Array(Array::Use::Overwrite, _pixels, 3 * _side), side, side, centreX, centreY, span, iterations}};
    }

    void check() override {
        if (const auto hole = std::find(_pixels.begin(), _pixels.end(), unpainted); hole != _pixels.end())
            throw std::runtime_error(fmt::format("wrong result: byte {} was not written", hole - _pixels.begin()));

        // On the set's edge the outcome depends on rounding, so a few may differ.
        const std::size_t samples = std::min<std::size_t>(4096, _side * _side);
        std::size_t wrong = 0;
        for (std::size_t i = 0; i < samples; ++i) {
            const std::size_t pixel = i * 1'000'003 % (_side * _side);
            wrong += inSet(pixel % _side, pixel / _side) != (_pixels[3 * pixel] == 0) ? 1 : 0;
        }
        if (wrong > 1 + samples / 400)
            throw std::runtime_error(fmt::format("wrong result: {} of {} sampled pixels differ", wrong, samples));
        std::fill(_pixels.begin(), _pixels.end(), unpainted);
    }

private:
    [[nodiscard]] bool inSet(std::size_t column, std::size_t row) const {
        const auto side = static_cast<double>(_side);
        const double cx = centreX + ((column + 0.5) / side - 0.5) * span;
        const double cy = centreY - ((row + 0.5) / side - 0.5) * span;
        double x = 0;
        double y = 0;
        int count = 0;
        for (; count < iterations && x * x + y * y <= 256; ++count) {
            const double next = x * x - y * y + cx;
            y = 2 * x * y + cy;
            x = next;
        }
        return count == iterations;
    }

    std::size_t _side;
    std::vector<std::uint8_t> _pixels;
};

} // namespace

std::unique_ptr<Workload> makeMandelbrot(std::size_t items) {
    return std::make_unique<Mandelbrot>(wholeGroups(static_cast<std::size_t>(std::sqrt(items)), rowGroup));
}

} // namespace jcl::benchmarks
