#include <tests/bench/workloads/Workload.h>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace jcl::benchmarks {
namespace {

/// Its factors are small whole numbers, so that every sum is exact.
class Matmul : public Workload {
public:
    explicit Matmul(std::size_t side) : _side(side), _a(side * side), _b(side * side), _c(side * side, NAN) {
        for (std::size_t i = 0; i < _a.size(); ++i) {
            _a[i] = static_cast<float>(i * 31 % 7);
            _b[i] = static_cast<float>(i * 17 % 11);
        }
    }

    Launch launch() override {
        using enum Array::Use;
        const int side = static_cast<int>(_side);
        return {"matmul",
                "matmul",
                {_side / 8, _side},
                {16, 16},
                {Array(In, _a, _side), Array(In, _b, 0), Array(Overwrite, _c, _side), side, side, side}};
    }

    void check() override {
        for (std::size_t row = 0; row < _side; ++row) {
            const std::size_t column = row * 37 % _side;
            float sum = 0;
            for (std::size_t k = 0; k < _side; ++k)
                sum += _a[(row * _side) + k] * _b[(k * _side) + column];
            if (_c[(row * _side) + column] != sum)
                throw std::runtime_error(fmt::format("wrong result: element ({}, {}) is not {}", row, column, sum));
        }
        std::ranges::fill(_c, NAN);
    }

private:
    std::size_t _side;
    std::vector<float> _a;
    std::vector<float> _b;
    std::vector<float> _c;
};

} // namespace

std::unique_ptr<Workload> makeMatmul(std::size_t items) {
    return std::make_unique<Matmul>(wholeGroups(static_cast<std::size_t>(std::sqrt(8 * items)), 128));
}

} // namespace jcl::benchmarks
