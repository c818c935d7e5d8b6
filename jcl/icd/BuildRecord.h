#pragma once

#include <jcl/protocol/Ids.h>

#include <filesystem>

namespace jcl::icd {

/// What earlier runs have learnt of one program's builds. It is kept in the cache folder.
class BuildRecord {
public:
    BuildRecord(const std::filesystem::path& cache, protocol::ProgramId program);

    void save() const;
    bool operator==(const BuildRecord&) const = default;

    double longestSeconds = 0; ///< Of any build. Vendors cache their builds, so today's time does not tell.
    double savedSeconds = 0;   ///< What splitting saved the last run, or would have.
    double earlierSeconds = 0; ///< The same for all the runs before that, until the build for splitting has run.
    bool wasSplit = false;     ///< The build for splitting has run.

private:
    std::filesystem::path _path;
};

} // namespace jcl::icd
