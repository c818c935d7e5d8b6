#pragma once

#include <jcl/plan/memory/Memory.h>

namespace jcl::plan {

/// Narrows the reads of a call that has an `Indirection`, by the values in its buffers of indices.
///
/// The client finds a buffer's bounds, which are kept until the buffer changes. It does so only if that is likely to
/// pay: indices that change before each job, or that it would first have to download, are left unbounded for a while.
class IndexBounds {
public:
    /// Starts the searches that are due.
    IndexBounds(Memory& memory, const Schedule& schedule, TaskId task, std::shared_ptr<const KernelCall> call);

    /// The narrowed call, which has no `indirection`. Null while a search is running.
    [[nodiscard]] std::shared_ptr<const KernelCall> narrowed();

private:
    struct Search {
        std::size_t source;
        std::uint64_t version;
        InstructionId instruction;
        std::shared_ptr<std::optional<std::string>> answer;
    };

    Memory& _memory;
    const Schedule& _schedule;
    const std::shared_ptr<const KernelCall> _call;
    Indirection::Bounds _bounds;
    std::vector<Search> _searches;
};

} // namespace jcl::plan
