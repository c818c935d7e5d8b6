#include <jcl/icd/BuildTimes.h>

#include <jcl/system/CacheFile.h>

#include <fmt/core.h>

#include <charconv>

namespace jcl::icd {

std::filesystem::path BuildTimes::pathOf(protocol::ProgramId program) const {
    return _folder / fmt::format("{:016x}", program.value);
}

double BuildTimes::longest(protocol::ProgramId program) const {
    const std::string text = system::readCached(pathOf(program));
    std::uint32_t milliseconds = 0;
    std::from_chars(text.data(), text.data() + text.size(), milliseconds);
    return milliseconds / 1e3;
}

void BuildTimes::add(protocol::ProgramId program, double seconds) const {
    if (seconds <= longest(program))
        return;

    system::saveCached(pathOf(program), fmt::format("{:.0f}\n", (1e3 * seconds) + 1));
}

void BuildTimes::markRepaid(protocol::ProgramId program) const {
    system::saveCached(pathOf(program) += ".repaid", "");
}

bool BuildTimes::takeRepaid(protocol::ProgramId program) const {
    std::error_code ignored;
    return std::filesystem::remove(pathOf(program) += ".repaid", ignored);
}

} // namespace jcl::icd
