#include <tests/bench/workloads/Workload.h>

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <stdexcept>

namespace jcl::benchmarks {

std::size_t Launch::items() const {
    return std::accumulate(range.begin(), range.end(), std::size_t{1}, std::multiplies());
}

std::size_t Launch::bytes() const {
    std::size_t total = 0;
    for (const auto& parameter : parameters)
        if (const auto* array = std::get_if<Array>(&parameter))
            total += array->bytes.size();
    return total;
}

const Array& Launch::array(Array::Use use) const {
    for (const auto& parameter : parameters)
        if (const auto* array = std::get_if<Array>(&parameter); array != nullptr && array->use == use)
            return *array;
    throw std::logic_error(kernel + " has no such array");
}

std::string sampleSource(const std::string& name) {
    const std::map<std::string, std::string> sources = {
#include <SampleSources.inc>
    };
    return sources.at(name);
}

std::size_t wholeGroups(std::size_t items, std::size_t group) {
    return std::max(group, items - items % group);
}

} // namespace jcl::benchmarks
