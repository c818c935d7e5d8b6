#include <tests/bench/workloads/Tile.h>
#include <tests/bench/workloads/Workload.h>

#include <algorithm>
#include <cmath>

namespace jcl::benchmarks {
namespace {

constexpr std::size_t group = 256;
constexpr float rate = 0.02F;
constexpr float volatility = 0.3F;
constexpr float tolerance = 1e-3F;
constexpr float unwritten = -1;

double normalDistribution(double x) {
    return std::erfc(-x / std::sqrt(2.0)) / 2;
}

class BlackScholes : public Workload {
public:
    explicit BlackScholes(std::size_t items)
        : _spot(_spotTile.repeat(items)), _strike(_strikeTile.repeat(items)), _years(_yearsTile.repeat(items)),
          _call(items, unwritten), _put(items, unwritten) {}

    Launch launch() override {
        using enum Array::Use;
        return {"blackscholes",
                "blackScholes",
                {_spot.size()},
                {group},
                {Array(In, _spot), Array(In, _strike), Array(In, _years), Array(Overwrite, _call),
                 Array(Overwrite, _put), rate, volatility}};
    }

    void check() override {
        Tile([&](std::size_t i) { return call(i); }).expect("call", _call, tolerance);
        Tile([&](std::size_t i) { return call(i) - _spotTile[i] + discounted(i); }).expect("put", _put, tolerance);
        std::fill(_call.begin(), _call.end(), unwritten);
        std::fill(_put.begin(), _put.end(), unwritten);
    }

private:
    [[nodiscard]] double discounted(std::size_t i) const {
        return _strikeTile[i] * std::exp(-double{rate} * _yearsTile[i]);
    }

    [[nodiscard]] double call(std::size_t i) const {
        const double deviation = volatility * std::sqrt(double{_yearsTile[i]});
        const double d1 = std::log(_spotTile[i] / discounted(i)) / deviation + deviation / 2;
        return _spotTile[i] * normalDistribution(d1) - discounted(i) * normalDistribution(d1 - deviation);
    }

    Tile _spotTile = Tile([](std::size_t i) { return 20 + 0.5 * (i % 101); });
    Tile _strikeTile = Tile([](std::size_t i) { return 20 + 0.5 * (i * 37 % 103); });
    Tile _yearsTile = Tile([](std::size_t i) { return 0.25 * (1 + i % 19); });
    std::vector<float> _spot;
    std::vector<float> _strike;
    std::vector<float> _years;
    std::vector<float> _call;
    std::vector<float> _put;
};

} // namespace

std::unique_ptr<Workload> makeBlackScholes(std::size_t items) {
    return std::make_unique<BlackScholes>(wholeGroups(items, group));
}

} // namespace jcl::benchmarks
