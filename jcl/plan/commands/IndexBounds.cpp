#include <jcl/plan/commands/IndexBounds.h>

namespace jcl::plan {

IndexBounds::IndexBounds(Memory& memory, const Schedule& schedule, TaskId task, std::shared_ptr<const KernelCall> call)
    : _memory(memory), _schedule(schedule), _call(std::move(call)) {
    constexpr std::uint64_t jobsWorthADownload = 4;
    for (const auto& [argument, width] : _call->indirection->sources) {
        BufferRecord& buffer = memory.windows.buffer(_call->arguments[argument].access.buffer);
        Window& host = *buffer.host;
        const std::uint64_t version = buffer.directory.version();
        const bool isFirstUse = !buffer.indices;
        if (isFirstUse || buffer.indices->version != version || buffer.indices->width != width)
            buffer.indices = {version, width};
        const std::uint64_t jobsBefore = buffer.indices->jobs++;
        const bool isPinned = buffer.pin != nullptr; // and so may change unseen
        if (_bounds.emplace_back(isPinned ? nullptr : buffer.indices->bounds) || isPinned)
            continue;
        const bool pays = memory.windows.missingBytes(host.buffer, Location::client(), host.bytes) == 0
                              ? isFirstUse || jobsBefore > 0
                              : jobsBefore >= jobsWorthADownload;
        if (!pays || memory.mover.fetch(host, host.bytes, {{task}}))
            continue;
        const auto answer = std::make_shared<std::optional<std::string>>();
        const InstructionId id = WindowTable::InstructionBuilder(
                                     memory.windows, {.owner = {task}, .memory = buffer.memory, .answer = answer})
                                     .reads(host, host.bytes)
                                     .issue(FindBounds{buffer.memory.get(), host.bytes.size(), width});
        _searches.push_back({_bounds.size() - 1, version, id, answer});
    }
}

std::shared_ptr<const KernelCall> IndexBounds::narrowed() {
    if (std::ranges::any_of(_searches,
                            [this](const Search& search) { return _schedule.isPending(search.instruction); }))
        return nullptr;
    for (const auto& [source, version, instruction, answer] : _searches) {
        const auto& [argument, width] = _call->indirection->sources[source];
        BufferRecord& buffer = _memory.windows.buffer(_call->arguments[argument].access.buffer);
        if (*answer)
            _bounds[source] = std::make_shared<ValueBounds>(std::move(**answer), buffer.host->bytes.size());
        if (buffer.indices && buffer.indices->version == version && buffer.indices->width == width)
            buffer.indices->bounds = _bounds[source];
    }
    const auto call = std::make_shared<KernelCall>(*_call);
    call->indirection = nullptr;
    for (const auto& [argument, table] : _call->indirection->narrow(_bounds)) {
        if (AccessPattern& pattern = call->arguments[argument].access.pattern; pattern.reach) // else it was declared
            pattern = {.kind = AccessPattern::Kind::Ranges, .table = table};
    }
    return call;
}

} // namespace jcl::plan
