#pragma once

#include <jcl/api/Internals.h>

namespace jcl::detail {

/// The reduction objects in `Job::check`. Values may meet in any order, so it compares what each part gives with and
/// without the elements that are not declared.
class ReductionCheck {
public:
    /// Gives the call buffers that stand in for the job's objects.
    ReductionCheck(const Job& job, protocol::KernelCall& call, const Internals::GridState& grid);

    /// Keeps what the job has given unsplit.
    void recordUnsplit();

    /// Keeps what the next part has given with all the elements at hand.
    void record();

    struct Difference {
        std::size_t argument;
        std::size_t byte;
        std::string whole; ///< The element as text.
        std::string other;
    };

    /// Compares what that part has given now.
    [[nodiscard]] std::optional<Difference> compare(std::size_t part) const;

    /// Compares the recorded parts, combined, with the unsplit job. Only a kernel's own updates of integers with one of
    /// JCL's operators are compared, since those must agree exactly.
    [[nodiscard]] std::optional<Difference> compareCombined() const;

private:
    struct Object {
        std::size_t argument;
        AnyBuffer buffer;
        bool exact;                 // it comes out the same each time, and has no padding
        std::optional<Operator> op; // only where `compareCombined` applies
        std::vector<std::byte> unsplit = {};
        std::vector<std::vector<std::byte>> parts = {};
    };

    std::vector<Object> _objects;
};

} // namespace jcl::detail
