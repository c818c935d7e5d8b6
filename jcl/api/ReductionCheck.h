#pragma once

#include <jcl/api/Internals.h>

namespace jcl::detail {

/// Checks a job's reduction objects for `Job::check`. Values may be combined in any order, so it compares each part's
/// result with whole buffers against the same part's result with only its declared elements.
class ReductionCheck {
public:
    /// Replaces the call's reduction objects with scratch buffers.
    ReductionCheck(const Job& job, protocol::KernelCall& call, const Internals::GridState& grid);

    /// Records the result of the unsplit job.
    void recordUnsplit();

    /// Records the result of the next part, run with whole buffers.
    void record();

    struct Difference {
        std::size_t argument;
        std::size_t byte;
        std::string whole; ///< The element as text.
        std::string other;
    };

    /// Compares the objects' current contents with the recorded result of that part.
    [[nodiscard]] std::optional<Difference> compare(std::size_t part) const;

    /// Compares the recorded parts, combined, with the unsplit job. This applies only to integer objects of the user's
    /// own kernel with one of JCL's operators, since those must agree exactly.
    [[nodiscard]] std::optional<Difference> compareCombined() const;

private:
    struct Object {
        std::size_t argument;
        AnyBuffer buffer;
        bool exact;                 // the result is the same in every run, and has no padding
        std::optional<Operator> op; // only where `compareCombined` applies
        std::vector<std::byte> unsplit = {};
        std::vector<std::vector<std::byte>> parts = {};
    };

    std::vector<Object> _objects;
};

} // namespace jcl::detail
