#pragma once

#include <jcl/Pattern.h>
#include <jcl/protocol/KernelCall.h>

#include <mutex>

namespace jcl::detail {

/// The function of a `ranges` pattern, and a cache of its answers. Thread-safe.
class RangeSource {
public:
    using Function = std::function<std::vector<Range>(Range)>;

    /// All that the answers depend on.
    struct Question {
        protocol::Interval ids;
        std::uint64_t segmentSteps = 1;
        std::uint64_t elementSize = 1;
        std::uint64_t elements = 0; ///< The size of the buffer.
        bool clip = false;
        bool exact = false; ///< The job writes the buffer, so no more may be fetched than is named.

        bool operator==(const Question&) const = default;
    };

    explicit RangeSource(Function function) : _function(std::move(function)) {}

    /// The steps that one call of the function covers: the group size, or 1 with no group, times a power of two.
    static std::uint64_t segmentStepsOf(const protocol::NdRange& range);

    /// Throws ArgumentError with the reason alone if an answer is wrong, and whatever the function throws.
    std::shared_ptr<const protocol::RangeTable> table(const Question& question);

private:
    [[nodiscard]] protocol::IntervalSet ask(const Question& question, Range ids) const;

    const Function _function;
    std::mutex _mutex;
    std::vector<std::pair<Question, std::shared_ptr<const protocol::RangeTable>>> _answers;
};

} // namespace jcl::detail
