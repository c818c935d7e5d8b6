#include <tests/bench/workloads/Tile.h>
#include <tests/bench/workloads/Workload.h>

namespace jcl::benchmarks {
namespace {

constexpr std::size_t saxpyGroup = 256;
constexpr float factor = 2;

/// Every value is a small whole number, which any device computes exactly.
class Saxpy : public Workload {
public:
    explicit Saxpy(std::size_t items) : _x(_xTile.repeat(items)), _y(_yTile.repeat(items)) {}

    Launch launch() override {
        return {"saxpy",
                "saxpy",
                {_x.size()},
                {saxpyGroup},
                {factor, Array(Array::Use::In, _x), Array(Array::Use::InOut, _y)}};
    }

    void check() override {
        _yTile = Tile([&](std::size_t i) { return factor * _xTile[i] + _yTile[i]; });
        _yTile.expect("y", _y, 0);
    }

private:
    Tile _xTile = Tile([](std::size_t i) { return 1 + i % 1021; });
    Tile _yTile = Tile([](std::size_t i) { return i; });
    std::vector<float> _x;
    std::vector<float> _y;
};

} // namespace

std::unique_ptr<Workload> makeSaxpy(std::size_t items) {
    return std::make_unique<Saxpy>(wholeGroups(items, saxpyGroup));
}

} // namespace jcl::benchmarks
