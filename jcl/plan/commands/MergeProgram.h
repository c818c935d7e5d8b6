#pragma once

#include <jcl/plan/memory/ProgramTable.h>

namespace jcl::plan {

/// kernels/merge.cl for one kind of element, and its builds.
class MergeProgram {
public:
    static constexpr std::uint64_t laneElements = 32;
    static constexpr std::uint64_t mostGroupItems = 256;

    MergeProgram(const Members& members, ProgramTable& programs, const protocol::MergedElement& element);

    /// Starts the build, unless it has begun. Its error, if any, is in the result.
    const ProgramBuild& buildOn(DeviceId device);

    /// A launch with at least so many work-items, which touch so many bytes. The build must have succeeded.
    [[nodiscard]] Launch launch(DeviceId device, const char* kernel, std::uint64_t items, std::uint64_t bytes,
                                std::initializer_list<std::uint64_t> numbers) const;

private:
    const Members& _members;
    ProgramTable& _programs;
    const std::shared_ptr<const ProgramSource> _source;
    std::shared_ptr<const ProgramBuilds> _builds;
};

} // namespace jcl::plan
