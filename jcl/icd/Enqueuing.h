#pragma once

#include <jcl/icd/Event.h>
#include <jcl/icd/Memory.h>
#include <jcl/protocol/KernelCall.h>

namespace jcl::icd {

/// The checked arguments that every clEnqueue... call has, and the means to submit its command.
class Enqueuing {
public:
    /// Fails if the queue's device is lost.
    Enqueuing(cl_command_queue handle, cl_uint count, const cl_event* waitList, cl_event* event);

    /// A memory object of the queue's context.
    [[nodiscard]] Memory& memory(cl_mem handle) const;
    /// A memory object that is not an image, and whose origin is aligned for the device.
    [[nodiscard]] Memory& buffer(cl_mem handle) const;
    /// An image that the device can hold.
    [[nodiscard]] Memory& image(cl_mem handle) const;

    /// Limits the bytes that `HostSharing` checks for this command to the kernel's footprint.
    void narrow(const protocol::KernelCall& call) const;

    /// Whether the command may try `RankRounds::repeat`: it returns no event, and waits for none.
    [[nodiscard]] bool mayRepeat() const;

    /// Whether a kernel's footprint may be found after the call has returned: neither `narrow` nor other ranks need it.
    [[nodiscard]] bool mayDefer() const;

    /// Submits the command, and returns its event if the application asked. A blocking call fails if the command does.
    Ref<Event> submit(Command command, cl_bool blocking = CL_FALSE) const; // NOLINT(modernize-use-nodiscard)

    Queue& queue;
    std::vector<Event*> awaited;

private:
    /// The command's use of a storage that has a `HostSharing`.
    struct SharedUse {
        std::shared_ptr<Storage> storage;
        protocol::IntervalSet touched;
        protocol::IntervalSet written;
    };
    void share(Command& command) const;

    cl_event* _event;
    mutable std::vector<Ref<Memory>> _watched;
    mutable std::vector<SharedUse> _shared;
};

} // namespace jcl::icd
