#pragma once

#include <jcl/plan/geometry/Names.h>

#include <compare>

namespace jcl::plan {

inline std::uint64_t hashOfKernel(const std::string& name) {
    return std::hash<std::string>()(name);
}

/// Identifies jobs whose speeds are assumed alike: those of one kernel, and of about the same size.
struct SpeedKey {
    ProgramId program;        ///< The same for a program and its build for splitting.
    std::uint64_t kernel = 0; ///< A hash of its name.
    unsigned sizeClass = 0;

    auto operator<=>(const SpeedKey&) const = default; // NOLINT(modernize-use-nullptr): a false alarm
};

/// The largest work-group that several devices can run.
struct GroupLimits {
    std::uint64_t items;
    NdRange::Extent extent{UINT64_MAX, UINT64_MAX, UINT64_MAX};

    void include(const DeviceInfo& device);
};

/// Whether the kernel's group has to divide the range.
inline bool needsExactGroup(const KernelCall& call) {
    return !call.reducing.generated() && (call.signature->observesGroup || !call.signature->splitObstacle.empty());
}

/// A job divided into equal units. A unit is one layer of work-groups, or the whole range if the job cannot split.
struct Work {
    Work() = default;

    /// Where the call has no group, chooses one within the limits.
    Work(std::shared_ptr<const KernelCall> kernelCall, const GroupLimits& limits);

    std::shared_ptr<const KernelCall> call;
    NdRange range; ///< With a group.
    std::uint64_t unitSteps = 1;
    std::uint64_t units = 0;
    SpeedKey key;
    unsigned magnitude = 0; ///< The summed bit widths of the integer arguments, which often bound loops.

    /// Whether devices that share the job must work on copies of some buffers.
    [[nodiscard]] bool merges() const { return units > 1 && call->merges(); }
    [[nodiscard]] Interval all() const { return {0, units}; }
    [[nodiscard]] Interval stepsOf(Interval span) const {
        return {std::min(span.begin * unitSteps, range.steps()), std::min(span.end * unitSteps, range.steps())};
    }
    [[nodiscard]] std::uint64_t itemsOf(Interval span) const { return stepsOf(span).size() * range.itemsPerStep(); }
    [[nodiscard]] double itemsPerUnit() const { return static_cast<double>(unitSteps * range.itemsPerStep()); }
};

} // namespace jcl::plan
