#include <tests/bench/workloads/Tile.h>

#include <jcl/system/Cores.h>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <stdexcept>

namespace jcl::benchmarks {

constexpr std::size_t period = 8191;

Tile::Tile(const std::function<double(std::size_t)>& valueAt) : _values(period) {
    for (std::size_t place = 0; place < period; ++place)
        _values[place] = static_cast<float>(valueAt(place));
}

std::vector<float> Tile::repeat(std::size_t count) const {
    std::vector<float> array;
    array.reserve(count);
    while (array.size() < count)
        array.insert(array.end(), _values.data(), _values.data() + std::min(period, count - array.size()));
    return array;
}

void Tile::expect(std::string_view name, std::span<const float> array, float tolerance) const {
    const std::size_t threads = system::copyThreads();
    const auto checkPeriods = [&](std::size_t first) {
        for (std::size_t start = first * period; start < array.size(); start += threads * period) {
            const std::size_t count = std::min(period, array.size() - start);
            for (std::size_t place = 0; place < count; ++place)
                if (!(std::abs(array[start + place] - _values[place]) <= tolerance))
                    throw std::runtime_error(fmt::format("wrong result: {}[{}] is {} where {} was expected", name,
                                                         start + place, array[start + place], _values[place]));
        }
    };
    std::vector<std::future<void>> checks;
    while (checks.size() < threads)
        checks.push_back(std::async(std::launch::async, checkPeriods, checks.size()));
    for (std::future<void>& check : checks)
        check.get();
}

} // namespace jcl::benchmarks
