#pragma once

#include <jcl/executor/ComputeQueue.h>
#include <jcl/executor/Staging.h>

namespace jcl::executor {

/// Small jobs on windows. In the host's memory each is done at once; otherwise it is a step of the device's queue, in
/// order with the kernels. All throw if a window is null or lacks the bytes.
class InlineTransfers {
public:
    /// What is left to do, if anything.
    using Rest = std::optional<ComputeQueue::Step>;
    /// Takes the bytes that were read. If the completion has an error, they mean nothing.
    using Reader = std::function<void(std::span<const std::byte>, protocol::Completion&)>;

    explicit InlineTransfers(Staging& staging) : _staging(staging) {}

    /// At most `maxPostedBytes`.
    Rest write(const WindowPointer& window, protocol::Interval bytes, std::span<const std::byte> data);
    Rest read(const WindowPointer& window, protocol::Interval bytes, Reader reader, protocol::Completion& completion);

    static Rest copy(const WindowPointer& from, const WindowPointer& to, const protocol::Copy& copy);

    /// Whether a driver can make this fill by itself.
    static bool suitsDriver(const protocol::Fill& fill);
    static Rest fill(const WindowPointer& window, const protocol::Fill& fill);

private:
    Staging& _staging;
};

} // namespace jcl::executor
