#pragma once

#include <jcl/protocol/Ids.h>

#include <filesystem>

namespace jcl::icd {

/// The longest time that each program has taken to build, in the cache folder. Vendors cache their builds, so today's
/// time does not tell what a similar program would take.
class BuildTimes {
public:
    explicit BuildTimes(const std::filesystem::path& cache) : _folder(cache / "build-times-1") {}

    /// 0 if the program has never been built.
    [[nodiscard]] double longest(protocol::ProgramId program) const;

    void add(protocol::ProgramId program, double seconds) const;

    /// Records that this run has repaid the program's build for splitting.
    void markRepaid(protocol::ProgramId program) const;
    /// Whether the last run did. It answers so only once, since this run may have less to do.
    [[nodiscard]] bool takeRepaid(protocol::ProgramId program) const;

private:
    [[nodiscard]] std::filesystem::path pathOf(protocol::ProgramId program) const;

    const std::filesystem::path _folder;
};

} // namespace jcl::icd
