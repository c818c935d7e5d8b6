#pragma once

#include <jcl/protocol/Ids.h>

#include <filesystem>

namespace jcl::icd {

/// What earlier runs have learnt of one program's builds, in the cache folder. A time is 0 if there is none.
class BuildTimes {
public:
    BuildTimes(const std::filesystem::path& cache, protocol::ProgramId program);

    /// Vendors cache their builds, so today's time does not tell what a similar program would take.
    [[nodiscard]] double longest() const;
    void add(double seconds) const;

    /// The seconds that splitting has saved, or would have, and that no build has been charged to yet.
    [[nodiscard]] double credit() const;
    void setCredit(double seconds) const;

private:
    const std::string _path;
};

} // namespace jcl::icd
