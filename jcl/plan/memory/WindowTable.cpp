#include <jcl/plan/memory/WindowTable.h>

#include <span>
#include <utility>

namespace jcl::plan {

void WindowTable::addBuffer(const AddBuffer& command) {
    const WindowId id{++_last.value};
    Window& host =
        _windows.emplace(id, Window{id, command.buffer, Location::client(), {0, command.size}}).first->second;
    _buffers.emplace(command.buffer, BufferRecord{command.memory, &host, Directory(id, command.fillPattern),
                                                  command.fillPattern == std::string(1, '\0'), command.shared});
}

BufferId WindowTable::addOwn(std::shared_ptr<std::byte> memory, std::uint64_t size) {
    addBuffer({{++_lastOwn.value}, std::move(memory), size, std::string(1, '\0')});
    return _lastOwn;
}

BufferId WindowTable::addOwn(std::uint64_t size) {
    const auto memory = std::make_shared_for_overwrite<std::byte[]>(size); // NOLINT(*-avoid-c-arrays)
    return addOwn({memory, memory.get()}, size);
}

void WindowTable::clear(BufferId id) {
    for (auto& [device, windows] : buffer(id).windows) {
        while (!windows.empty())
            release(*windows.back());
    }
}

void WindowTable::dropBuffer(BufferId id) {
    clear(id);
    _windows.erase(buffer(id).host->id);
    _buffers.erase(id);
    _observer.dropped(id);
}

void WindowTable::spoil(BufferId id, const Strided& bytes, TaskId writer, const FailurePointer& failure) {
    if (hasBuffer(id))
        buffer(id).directory.spoil(bytes, writer, failure);
}

void WindowTable::makeFailuresFinal() {
    for (auto& [id, record] : _buffers)
        record.directory.makeFailuresFinal();
}

void WindowTable::undo(InstructionId id, const PendingInstruction& failed) {
    for (const Effect& effect : failed.effects) {
        Window* window = find(effect.window);
        if (window == nullptr)
            continue;
        if (failed.kind == PendingInstruction::Kind::Allocate) {
            release(*window, failed.failure);
            continue;
        }
        window->uses.visit(effect.bytes, [&](const Strided& run, const Uses::Use& use) {
            if (use.writer == id)
                buffer(effect.buffer).directory.lost(run, effect.window, failed.failure);
        });
    }
}

std::uint64_t WindowTable::missingBytes(BufferId id, Location location, const StridedSet& bytes) const {
    const BufferRecord& record = buffer(id);
    const auto found = location.isClient() ? record.windows.end() : record.windows.find(location.device());
    const std::span<Window* const> windows = location.isClient()             ? std::span(&record.host, 1)
                                             : found != record.windows.end() ? std::span(found->second)
                                                                             : std::span<Window* const>();
    // The directory may have many runs, so for a large request only the span of this location's windows is visited.
    Interval within = record.host->bytes;
    if (2 * bytes.size() > within.size() && !record.directory.mayHaveFill(within)) {
        within = {};
        for (const Window* window : windows)
            within = within.hull(window->bytes);
    }
    std::uint64_t missing = bytes.size();
    const auto count = [&](const Strided& run, const Directory::Entry& entry) {
        if (entry.fillPattern || std::ranges::any_of(windows, [&](const Window* one) { return entry.heldBy(one->id); }))
            missing -= run.size();
    };
    for (const Strided& part : bytes)
        part.visitWithin(within, [&](const Strided& piece) { record.directory.visit(piece, count); });
    return missing;
}

bool WindowTable::reaches(DeviceId device, BufferId id) const {
    const DeviceInfo& info = _members[device].info;
    return info.usesHostMemory && (info.sharesMemory ? buffer(id).shared && buffer(id).pin == nullptr : info.isLocal());
}

Window* WindowTable::find(WindowId id) {
    const auto found = _windows.find(id);
    return found == _windows.end() ? nullptr : &found->second;
}

const Window* WindowTable::find(WindowId id) const {
    const auto found = _windows.find(id);
    return found == _windows.end() ? nullptr : &found->second;
}

Window& WindowTable::allocate(BufferId buffer, DeviceId device, const IntervalSet& extents, bool scratch) {
    const Interval bytes = extents.hull();
    const std::uint64_t size = extents.size();
    const WindowId id{++_last.value};
    DeviceMemory& memory = _devices[device];
    while (!memory.releases.empty() && !_schedule.isPending(memory.releases.front().first)) {
        memory.releasingBytes -= memory.releases.front().second;
        memory.releases.pop_front();
    }
    constexpr std::uint64_t tolerated = 128 << 20; // bytes awaiting release that an allocation need not wait for
    const bool waits =
        memory.releasingBytes > tolerated || memory.bytes + memory.releasingBytes + size > _members[device].budget();
    const InstructionId allocation = _schedule.issue(
        Allocate{id, bytes, bytes.size() - size},
        {.kind = PendingInstruction::Kind::Allocate, .location = device, .effects = {{buffer, id, bytes}}},
        {waits ? memory.lastRelease() : InstructionId()});
    Window& window =
        _windows.emplace(id, Window{id, buffer, device, bytes, extents, allocation, scratch}).first->second;
    memory.bytes += size;
    memory.scratchBytes += scratch ? size : 0;
    memory.windows.insert(id);
    _buffers.at(buffer).windows[device].push_back(&window);
    return window;
}

void WindowTable::keep(Window& window) {
    if (std::exchange(window.scratch, false))
        _devices[window.location.device()].scratchBytes -= window.extents.size();
}

void WindowTable::release(Window& window, const FailurePointer& failure) {
    keep(window);
    DeviceMemory& memory = _devices[window.location.device()];
    InstructionIds after{window.allocation, memory.lastRelease()};
    window.uses.addPredecessors(window.bytes, true, after);
    memory.releases.emplace_back(_schedule.issue(Release{window.id}, {.location = window.location}, std::move(after)),
                                 window.extents.size());
    memory.releasingBytes += window.extents.size();
    memory.bytes -= window.extents.size();
    memory.windows.erase(window.id);

    BufferRecord& record = buffer(window.buffer);
    record.pin = record.pin == &window ? nullptr : record.pin;
    record.directory.lost(window.bytes, window.id, failure);
    std::erase(record.windows[window.location.device()], &window);
    _windows.erase(WindowId(window.id));
}

LaunchArgument WindowTable::argumentFor(const Window& window, Interval touched, std::uint64_t origin) {
    if (!window.location.isClient())
        return {.kind = LaunchArgument::Kind::Window, .window = window.id};
    return {.kind = LaunchArgument::Kind::ClientMemory,
            .bytes = {touched.begin - origin, touched.end - origin},
            .host = buffer(window.buffer).memory.get() + touched.begin};
}

WindowTable::InstructionBuilder& WindowTable::InstructionBuilder::reads(Window& window, const Strided& bytes) {
    _pending.inputs.reserve(8);
    names(window);
    window.uses.addPredecessors(bytes, false, _pending.inputs);
    _reads.emplace_back(&window, bytes);
    return *this;
}

WindowTable::InstructionBuilder& WindowTable::InstructionBuilder::follows(Window& window, const Strided& bytes) {
    _after.reserve(16);
    names(window);
    window.uses.addPredecessors(bytes, true, _after);
    return *this;
}

WindowTable::InstructionBuilder& WindowTable::InstructionBuilder::writes(Window& window, const Strided& bytes) {
    _pending.effects.push_back({window.buffer, window.id, bytes});
    return follows(window, bytes);
}

InstructionId WindowTable::InstructionBuilder::issue(Instruction::Operation operation) {
    if (_table._recording) {
        RecordedInstruction& recorded =
            _table._recording->emplace_back(RecordedInstruction{_pending.location, operation, {}});
        for (const auto& [window, bytes] : _reads)
            recorded.uses.push_back({window->id, bytes, false});
        for (const Effect& effect : _pending.effects)
            recorded.uses.push_back({effect.window, effect.bytes, true});
    }
    const InstructionId id = _table._schedule.issue(std::move(operation), std::move(_pending), std::move(_after));
    const auto isPending = [this](InstructionId other) { return _table._schedule.isPending(other); };
    for (const auto& [window, bytes] : _reads)
        window->uses.add(id, bytes, false, isPending);
    for (const Effect& effect : _table._schedule.at(id).effects) {
        Window& window = _table.at(effect.window);
        window.lastWrite = id;
        if (!window.poisoned.empty())
            window.poisoned = window.poisoned.without(StridedSet(effect.bytes).flat());
        window.uses.add(id, effect.bytes, true, isPending);
    }
    return id;
}

} // namespace jcl::plan
