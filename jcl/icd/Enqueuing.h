#pragma once

#include <jcl/icd/Event.h>
#include <jcl/icd/Memory.h>
#include <jcl/protocol/KernelCall.h>

namespace jcl::icd {

/// The arguments that every clEnqueue... has, checked.
class Enqueuing {
public:
    /// Refuses if the queue's device is lost.
    Enqueuing(cl_command_queue handle, cl_uint count, const cl_event* waitList, cl_event* event);

    /// A memory object of the queue's context.
    [[nodiscard]] Memory& memory(cl_mem handle) const;
    /// One that is no image, and whose origin suits the device.
    [[nodiscard]] Memory& buffer(cl_mem handle) const;
    /// One that the device can hold.
    [[nodiscard]] Memory& image(cl_mem handle) const;

    /// Says that the command touches no other bytes than the kernel's footprint.
    void narrow(const protocol::KernelCall& call) const;

    /// Whether the command might be a `plan::Shortcut`: no event tells of it, and it waits for none.
    [[nodiscard]] bool allowsShortcut() const;

    /// Hands its event out, if that is wanted. A blocking call is refused if the command fails.
    Ref<Event> submit(Command command, cl_bool blocking = CL_FALSE) const; // NOLINT(modernize-use-nodiscard)

    Queue& queue;
    std::vector<Event*> awaited;

private:
    /// Of a storage whose lent memory acts as shared.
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
