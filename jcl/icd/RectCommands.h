#pragma once

#include <jcl/icd/Enqueuing.h>
#include <jcl/icd/Memory.h>

namespace jcl::icd {

// The commands that buffers and images share, once their rows are known.

/// A command that starts by calling `work(CommandTransfers&)`.
template <class Work>
Command transferCommand(const Enqueuing& call, cl_command_type type, Work work, HostUse host = {}) {
    // The client's copy would serve other devices, and recovery.
    const bool direct = call.queue.device->usesSockets() && call.queue.context->devices.size() == 1;
    return {type,
            [device = call.queue.device->place(), direct, work = std::move(work)](TaskHandles& handles) {
                CommandTransfers transfers(handles, device, direct);
                work(transfers);
            },
            host};
}

/// Copies between `rows` and the rectangle `host` at `pointer`. It writes `memory` if `Pointer` is const, else reads.
template <class Pointer>
void enqueueHostCopy(const Enqueuing& call, cl_command_type type, cl_bool blocking, Memory& memory, const Rect& rows,
                     Pointer* pointer, const Rect& host) {
    constexpr bool writes = std::is_const_v<Pointer>;
    require(pointer != nullptr, CL_INVALID_VALUE);
    memory.requireHostAccess(!writes, writes);
    auto* first = static_cast<std::conditional_t<writes, const std::byte, std::byte>*>(pointer) + host.first;
    const auto work = [held = Ref<Memory>(&memory), rows, first, pitches = host.pitches](CommandTransfers& transfers) {
        if constexpr (writes)
            transfers.write(*held->storage, rows, first, pitches);
        else
            transfers.read(*held->storage, rows, first, pitches);
    };
    call.submit(transferCommand(call, type, work, HostUse::of(first, host.hull().size(), !writes)), blocking);
}

inline void enqueueCopy(const Enqueuing& call, cl_command_type type, Memory& from, const Rect& source, Memory& to,
                        const Rect& target) {
    require(from.storage != to.storage || !source.overlaps(target), CL_MEM_COPY_OVERLAP);
    call.submit(transferCommand(
        call, type, [from = Ref<Memory>(&from), source, to = Ref<Memory>(&to), target](CommandTransfers& transfers) {
            transfers.copy(*from->storage, source, *to->storage, target);
        }));
}

inline void enqueueFill(const Enqueuing& call, cl_command_type type, Memory& memory, const Rect& rows,
                        std::string pattern) {
    call.submit(transferCommand(
        call, type, [held = Ref<Memory>(&memory), rows, pattern = std::move(pattern)](CommandTransfers& transfers) {
            transfers.fill(*held->storage, rows, pattern);
        }));
}

} // namespace jcl::icd
