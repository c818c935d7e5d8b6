#pragma once

#include <jcl/icd/Enqueuing.h>
#include <jcl/icd/Memory.h>

namespace jcl::icd {

// The commands that buffers and images share, once their rows are known.

/// A command whose start is `work(Transfers&)`.
template <class Work>
Command transferCommand(const Enqueuing& call, cl_command_type type, Work work, HostUse host = {}) {
    return {type,
            [device = call.queue.device->place(), work = std::move(work)](TaskHandles& handles) {
                Transfers transfers(handles, device);
                work(transfers);
            },
            host};
}

/// Between `rows` and those of the same size from `pointer + host.first` on, in the direction of `Pointer`'s constness.
template <class Pointer>
void enqueueHostCopy(const Enqueuing& call, cl_command_type type, cl_bool blocking, Memory& memory, const Rows& rows,
                     Pointer* pointer, const Rows& host) {
    constexpr bool writes = std::is_const_v<Pointer>;
    require(pointer != nullptr, CL_INVALID_VALUE);
    memory.requireHostAccess(!writes, writes);
    auto* first = static_cast<std::conditional_t<writes, const std::byte, std::byte>*>(pointer) + host.first;
    const auto work = [held = Ref<Memory>(&memory), rows, first, pitches = host.pitches](Transfers& transfers) {
        if constexpr (writes)
            transfers.write(*held->storage, rows, first, pitches);
        else
            transfers.read(*held->storage, rows, first, pitches);
    };
    call.submit(transferCommand(call, type, work, HostUse::of(first, host.hull().size(), !writes)), blocking);
}

inline void enqueueCopy(const Enqueuing& call, cl_command_type type, Memory& from, const Rows& source, Memory& to,
                        const Rows& target) {
    require(from.storage != to.storage || !source.overlaps(target), CL_MEM_COPY_OVERLAP);
    call.submit(transferCommand(
        call, type, [from = Ref<Memory>(&from), source, to = Ref<Memory>(&to), target](Transfers& transfers) {
            transfers.copy(*from->storage, source, *to->storage, target);
        }));
}

inline void enqueueFill(const Enqueuing& call, cl_command_type type, Memory& memory, const Rows& rows,
                        std::string pattern) {
    call.submit(transferCommand(
        call, type, [held = Ref<Memory>(&memory), rows, pattern = std::move(pattern)](Transfers& transfers) {
            transfers.fill(*held->storage, rows, pattern);
        }));
}

} // namespace jcl::icd
