#include <tests/bench/baselines/SklearnLloyd.h>

#include <tests/bench/workloads/Workload.h>
#include <tests/support/RunCommand.h>

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <sstream>
#include <stdexcept>

namespace jcl::benchmarks {

std::optional<std::string> SklearnLloyd::findPython() {
    for (const char* python : {"python3", "/usr/bin/python3"})
        if (test::runCommand({python, "-c", "import importlib.util as u; assert u.find_spec('sklearn')"}).status == 0)
            return python;
    return std::nullopt;
}

SklearnLloyd::SklearnLloyd(const std::string& python, const Blobs& points, std::size_t iterations,
                           std::size_t threads) {
    const std::span<const float> coordinates = points.coordinates();
    const std::vector<std::string> words{
        fmt::format("OMP_NUM_THREADS={}", threads), // By itself it takes one for each physical core.
        python,
        _folder.write("lloyd.py", sampleSource("sklearn_lloyd")),
        _folder.write("points", {reinterpret_cast<const char*>(coordinates.data()), coordinates.size_bytes()}),
        std::to_string(Blobs::dimensions),
        std::to_string(Blobs::clusters),
        std::to_string(iterations)};
    _script.emplace("env", words);
    _version = _script->readLine();
}

double SklearnLloyd::iterate() {
    _script->writeLine("");
    return readNumbers(1).front();
}

Blobs::Centres SklearnLloyd::centres() {
    Blobs::Centres centres;
    std::ranges::copy(readNumbers(centres.size()), centres.begin());
    return centres;
}

std::vector<double> SklearnLloyd::readNumbers(std::size_t count) {
    std::istringstream line(_script->readLine());
    std::vector<double> numbers(std::istream_iterator<double>(line), {});
    if (numbers.size() != count)
        throw std::runtime_error(fmt::format("scikit-learn gave {} numbers, and not {}", numbers.size(), count));
    return numbers;
}

} // namespace jcl::benchmarks
