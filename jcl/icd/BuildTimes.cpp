#include <jcl/icd/BuildTimes.h>

#include <jcl/system/CacheFile.h>

#include <fmt/core.h>

#include <charconv>
#include <cmath>

namespace jcl::icd {
namespace {

double secondsIn(const std::string& path) {
    const std::string text = system::readCached(path);
    std::uint32_t milliseconds = 0;
    std::from_chars(text.data(), text.data() + text.size(), milliseconds);
    return milliseconds / 1e3;
}

void saveSeconds(const std::string& path, double seconds) {
    system::saveCached(path, fmt::format("{:.0f}\n", std::ceil(1e3 * seconds)));
}

} // namespace

BuildTimes::BuildTimes(const std::filesystem::path& cache, protocol::ProgramId program)
    : _path(cache / "build-times-1" / fmt::format("{:016x}", program.value)) {}

double BuildTimes::longest() const {
    return secondsIn(_path);
}

void BuildTimes::add(double seconds) const {
    if (seconds > longest())
        saveSeconds(_path, seconds);
}

double BuildTimes::credit() const {
    return secondsIn(_path + ".credit");
}

void BuildTimes::setCredit(double seconds) const {
    saveSeconds(_path + ".credit", seconds);
}

} // namespace jcl::icd
