#pragma once

#include <jcl/api/Access.h>

namespace jcl::detail {

/// The reduction objects in `Job::check`. Values may meet in any order, so it compares what each part gives with and
/// without the elements that are not declared.
class ObjectTrial {
public:
    /// Gives the call buffers that stand in for the job's objects.
    ObjectTrial(const Job& job, protocol::KernelCall& call, const Access::GridState& grid);

    /// Keeps what the next part has given with all the elements at hand.
    void record();

    struct Difference {
        std::size_t argument;
        std::size_t byte;
        std::string whole; ///< The element as text.
        std::string declared;
    };

    /// Compares what that part has given now.
    [[nodiscard]] std::optional<Difference> compare(std::size_t part) const;

private:
    struct Object {
        std::size_t argument;
        AnyBuffer buffer;
        bool exact; // it comes out the same each time, and has no padding
        std::vector<std::vector<std::byte>> parts = {};
    };

    std::vector<Object> _objects;
};

} // namespace jcl::detail
