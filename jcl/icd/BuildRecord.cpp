#include <jcl/icd/BuildRecord.h>

#include <jcl/system/CacheFile.h>

#include <fmt/core.h>

#include <sstream>

namespace jcl::icd {

BuildRecord::BuildRecord(const std::filesystem::path& cache, protocol::ProgramId program)
    : _path(cache / "build-times-2" / fmt::format("{:016x}", program.value)) {
    std::istringstream text(system::readCached(_path));
    text.imbue(std::locale::classic());
    text >> longestSeconds >> savedSeconds >> earlierSeconds >> wasSplit;
}

void BuildRecord::save() const {
    system::saveCached(
        _path, fmt::format("{:.3f} {:.3f} {:.3f} {:d}\n", longestSeconds, savedSeconds, earlierSeconds, wasSplit));
}

} // namespace jcl::icd
