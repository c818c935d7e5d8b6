#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

namespace jcl::benchmarks {

/// Values that repeat along an array, so that gigabytes are filled and checked at the speed of memory. The period is
/// a prime, so results that land a block or a work-group away do not match.
class Tile {
public:
    /// Takes the value at each place of one period.
    explicit Tile(const std::function<double(std::size_t)>& valueAt);

    [[nodiscard]] float operator[](std::size_t place) const { return _values[place]; }

    /// An array of `count` elements.
    [[nodiscard]] std::vector<float> repeat(std::size_t count) const;

    /// Throws, naming a wrong element, unless all of `array` is within `tolerance` of these values.
    void expect(std::string_view name, std::span<const float> array, float tolerance) const;

private:
    std::vector<float> _values;
};

} // namespace jcl::benchmarks
