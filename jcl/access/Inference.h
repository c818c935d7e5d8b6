#pragma once

#include <jcl/access/IndirectReads.h>
#include <jcl/access/Usage.h>
#include <jcl/source/LineMap.h>

#include <span>

namespace jcl::access {

/// What a kernel accesses in one launch. It holds for every call with the same `keyOf`.
class Inference {
public:
    /// A byte that the kernel is sure to access, and that the declarations leave out.
    struct Excess {
        std::size_t argument;
        std::uint64_t byte;
        std::uint64_t step;
        std::string culprit; ///< The source line of the access, and what it does.
    };

    /// A byte outside a buffer or local memory that the kernel is sure to access, in every reading.
    struct Overrun {
        std::size_t argument;
        Int byte; ///< From where the parameter points.
        std::string culprit;
    };

    /// `readings` are one kernel's summaries, with no `whyUnknown` and with matching parameters. They must outlive this
    /// object. With more than one, no access inside a buffer is certain. The call's range must not be empty.
    Inference(std::span<const KernelSummary* const> readings, const source::LineMap& lines,
              const protocol::KernelCall& call, Deadline deadline);

    /// `scalars` are the parameters on which the summary depends.
    static std::string keyOf(const protocol::KernelCall& call, const std::vector<std::size_t>& scalars);

    /// Replaces the declarations of `argument`, and of all others that name its buffer, with the inferred accesses.
    void declare(protocol::KernelCall& call, std::size_t argument) const;

    /// Why that argument's buffer keeps the launch whole. Empty if it does not.
    [[nodiscard]] std::string obstacleOf(std::size_t argument) const;

    /// The first byte which proves that the call's own declarations are too small.
    [[nodiscard]] std::optional<Excess> excessOf(const protocol::KernelCall& call) const;

    [[nodiscard]] const std::optional<Overrun>& overrun() const { return _overrun; }

    /// A measure of the bytes that a split along the launch's cut would move, to compare with other cuts.
    [[nodiscard]] double cost() const { return _cost; }
    /// Whether no other cut could be better: the parts are many, and each writes its own bytes, which have no gaps.
    [[nodiscard]] bool isIdeal() const { return _isIdeal; }
    /// Null unless bounds of the values in some buffers would narrow the reads of others.
    [[nodiscard]] const IndirectReads* indirectReads() const { return _indirectReads.get(); }

    /// A rough count of the operations of all work-items.
    [[nodiscard]] double effort() const { return _effort; }

private:
    struct Buffer {
        std::vector<std::size_t> arguments;
        std::vector<PathFootprint> certain;
        Usage usage;
    };
    void findLists(std::deque<LaunchContext>& launches);
    void rateCut(const protocol::KernelCall& declared);
    [[nodiscard]] const Buffer* find(std::size_t argument) const;
    [[nodiscard]] std::optional<Excess> excessOf(const protocol::KernelCall& call, const Buffer& buffer,
                                                 const PathFootprint& footprint) const;
    [[nodiscard]] std::optional<Overrun> overrunIn(LaunchContext& launch) const;
    [[nodiscard]] std::string describe(const Access& access) const;

    const KernelSummary& _kernel;
    const source::LineMap& _lines;
    std::vector<Buffer> _buffers; // except those that hold an image
    std::optional<Overrun> _overrun;
    double _effort = 0;
    double _cost = 0;
    bool _isIdeal = true;
    std::unique_ptr<IndirectReads> _indirectReads;
};

} // namespace jcl::access
