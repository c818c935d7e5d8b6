#include <jcl/plan/WindowTable.h>

#include <utility>

namespace jcl::plan {

void WindowTable::addBuffer(const AddBuffer& command) {
    const WindowId id{++_last.value};
    Window& host = _windows.emplace(id, Window{id, command.buffer, hostDevice, {0, command.size}}).first->second;
    _buffers.emplace(command.buffer, BufferRecord{command.memory, &host, Directory(id, command.filling),
                                                  command.filling == std::string(1, '\0')});
}

BufferId WindowTable::addOwn(std::shared_ptr<std::byte> memory, std::uint64_t size) {
    addBuffer({{++_lastOwn.value}, std::move(memory), size, std::string(1, '\0')});
    return _lastOwn;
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
}

Window* WindowTable::find(WindowId id) {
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
    constexpr std::uint64_t tolerated = 128 << 20;
    const bool waits =
        memory.releasingBytes > tolerated || memory.bytes + memory.releasingBytes + size > _members[device].budget();
    const InstructionId allocation = _schedule.issue(
        Allocate{id, bytes, bytes.size() - size},
        {.kind = PendingInstruction::Kind::Allocate, .device = device, .effects = {{buffer, id, bytes}}},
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
        _devices[window.device].scratchBytes -= window.extents.size();
}

void WindowTable::release(Window& window, const FailurePointer& failure) {
    keep(window);
    DeviceMemory& memory = _devices[window.device];
    std::vector after{window.allocation, memory.lastRelease()};
    window.uses.visit(window.bytes, [&](Interval, const Window::Use& use) {
        after.push_back(use.writer);
        after.insert(after.end(), use.readers.begin(), use.readers.end());
    });
    memory.releases.emplace_back(_schedule.issue(Release{window.id}, {.device = window.device}, std::move(after)),
                                 window.extents.size());
    memory.releasingBytes += window.extents.size();
    memory.bytes -= window.extents.size();
    memory.windows.erase(window.id);

    BufferRecord& record = buffer(window.buffer);
    record.pin = record.pin == &window ? nullptr : record.pin;
    record.directory.lost(window.bytes, window.id, failure);
    std::erase(record.windows[window.device], &window);
    _windows.erase(WindowId(window.id));
}

LaunchArgument WindowTable::argumentFor(const Window& window, Interval touched) {
    if (window.device != hostDevice)
        return {.kind = LaunchArgument::Kind::Window, .window = window.id};
    return {.kind = LaunchArgument::Kind::ClientMemory,
            .bytes = touched,
            .host = buffer(window.buffer).memory.get() + touched.begin};
}

void WindowTable::forgetEnded(Window::Use& use) const {
    if (!_schedule.isPending(use.writer))
        use.writer = {};
    std::erase_if(use.readers, [this](InstructionId reader) { return !_schedule.isPending(reader); });
}

WindowTable::InstructionBuilder& WindowTable::InstructionBuilder::reads(Window& window, Interval bytes) {
    _pending.inputs.reserve(8);
    names(window);
    window.uses.visit(bytes, [&](Interval, const Window::Use& use) { _pending.inputs.push_back(use.writer); });
    _reads.emplace_back(&window, bytes);
    return *this;
}

WindowTable::InstructionBuilder& WindowTable::InstructionBuilder::follows(Window& window, Interval bytes) {
    _after.reserve(16);
    names(window);
    window.uses.visit(bytes, [&](Interval, const Window::Use& use) {
        _after.push_back(use.writer);
        _after.insert(_after.end(), use.readers.begin(), use.readers.end());
    });
    return *this;
}

WindowTable::InstructionBuilder& WindowTable::InstructionBuilder::writes(Window& window, Interval bytes) {
    _pending.effects.push_back({window.buffer, window.id, bytes});
    return follows(window, bytes);
}

InstructionId WindowTable::InstructionBuilder::issue(Instruction::Operation operation) {
    const InstructionId id = _table._schedule.issue(std::move(operation), std::move(_pending), std::move(_after));
    const auto forgetEnded = [this](Window::Use& use) { _table.forgetEnded(use); };
    for (const auto& [window, bytes] : _reads) {
        window->uses.update(bytes, [&](Interval, Window::Use& use) {
            if (use.readers.size() == use.readers.capacity())
                forgetEnded(use);
            use.readers.push_back(id);
        });
        window->uses.tidy(forgetEnded);
    }
    for (const Effect& effect : _table._schedule.at(id).effects) {
        Window& window = _table.at(effect.window);
        window.lastWrite = id;
        if (!window.poisoned.empty())
            window.poisoned = window.poisoned.without(effect.bytes);
        RangeMap<Window::Use>& uses = window.uses;
        uses.update(effect.bytes, [&](Interval, Window::Use& use) {
            use.writer = id;
            use.readers.clear();
        });
        uses.tidy(forgetEnded);
    }
    return id;
}

} // namespace jcl::plan
