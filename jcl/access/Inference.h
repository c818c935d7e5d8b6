#pragma once

#include <jcl/access/Usage.h>
#include <jcl/source/LineMap.h>

#include <span>

namespace jcl::access {

/// What a kernel touches in one launch. It holds for every call with the same `keyOf`.
class Inference {
public:
    /// A place that the kernel is sure to touch, and that the declarations leave out.
    struct Excess {
        std::size_t argument;
        std::uint64_t byte;
        std::uint64_t step;
        std::string culprit; ///< The line, and what it does.
    };

    /// A place outside its buffer or local memory that the kernel is sure to touch, in every reading.
    struct Overrun {
        std::size_t argument;
        Int byte; ///< From where the parameter points.
        std::string culprit;
    };

    /// The readings of one kernel have no doubt and like parameters, and must outlive this object. With more than one,
    /// nothing inside a buffer is sure to be touched. The call's range is not empty.
    Inference(std::span<const KernelSummary* const> readings, const source::LineMap& lines,
              const protocol::KernelCall& call);

    /// `scalars` are the parameters on which the summary depends.
    static std::string keyOf(const protocol::KernelCall& call, const std::vector<std::size_t>& scalars);

    /// Replaces the declarations of all the arguments that name the same buffer as that one.
    void declare(protocol::KernelCall& call, std::size_t argument) const;

    /// Why that argument's buffer keeps the launch whole. Empty if it does not.
    [[nodiscard]] std::string obstacleOf(std::size_t argument) const;

    /// The first place by which the call's own declarations are provably too small.
    [[nodiscard]] std::optional<Excess> excessOf(const protocol::KernelCall& call) const;

    [[nodiscard]] const std::optional<Overrun>& overrun() const { return _overrun; }

    /// A rough count of the operations of all work-items.
    [[nodiscard]] double effort() const { return _effort; }

private:
    struct Buffer {
        std::vector<std::size_t> arguments;
        std::vector<Touch> certain;
        Usage usage;
    };
    [[nodiscard]] const Buffer* find(std::size_t argument) const;
    [[nodiscard]] std::optional<Excess> excessOf(const protocol::KernelCall& call, const Buffer& buffer,
                                                 const Touch& touch) const;
    [[nodiscard]] std::optional<Overrun> overrunIn(LaunchContext& launch) const;
    [[nodiscard]] std::string describe(const Access& access) const;

    const KernelSummary& _kernel;
    const source::LineMap& _lines;
    std::vector<Buffer> _buffers; // but for those that an image lies in
    std::optional<Overrun> _overrun;
    double _effort = 0;
};

} // namespace jcl::access
