#pragma once

#include <jcl/executor/ComputeQueue.h>
#include <jcl/executor/Staging.h>

namespace jcl::executor {

/// Small reads, writes, copies and fills of windows. A window in host memory is handled at once; any other needs a step
/// of the device's queue, in order with the kernels. All throw if a window is null or lacks the bytes.
class InlineTransfers {
public:
    /// The step that must still be queued, if any.
    using Rest = std::optional<ComputeQueue::Step>;
    /// Receives the bytes that were read. They are invalid if the completion has an error.
    using Reader = std::function<void(std::span<const std::byte>, protocol::Completion&)>;

    explicit InlineTransfers(Staging& staging) : _staging(staging) {}

    /// `write` and `read` take at most `maxEagerBytes`.
    Rest write(const WindowPointer& window, const protocol::Strided& bytes, std::span<const std::byte> data);
    Rest read(const WindowPointer& window, const protocol::Strided& bytes, Reader reader,
              protocol::Completion& completion);

    static Rest copy(const WindowPointer& from, const WindowPointer& to, const protocol::Copy& copy);

    /// Whether clEnqueueFillBuffer accepts this fill's pattern and alignment.
    static bool suitsDriver(const protocol::Fill& fill);
    static Rest fill(const WindowPointer& window, const protocol::Fill& fill);

private:
    Staging& _staging;
};

} // namespace jcl::executor
