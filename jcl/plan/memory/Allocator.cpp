#include <jcl/plan/memory/Allocator.h>

namespace jcl::plan {
namespace {

IntervalSet aligned(const IntervalSet& bytes) {
    const std::uint64_t begin = bytes.hull().begin;
    return bytes.united(Interval{begin - (begin % WindowTable::alignment), begin});
}

} // namespace

void Allocator::place(DeviceId device, std::span<Request> requests, Owner owner) {
    ++_now;
    const Member& member = _members[device];
    std::uint64_t generous = 0;
    for (Request& request : requests) {
        if (request.window != nullptr)
            continue;
        if (aligned(request.wanted).size() > member.info.maxAllocationBytes)
            request.wanted = request.needed;
        request.window = existing(device, request);
        generous += request.window != nullptr ? request.window->extents.size() : aligned(request.wanted).size();
    }
    for (Request& request : requests) {
        if (request.window != nullptr && request.window->location != device)
            continue;
        if (generous > member.budget()) {
            request.wanted = request.needed;
            if (request.window != nullptr && !_windows.isPin(*request.window) &&
                request.window->extents.size() > aligned(request.needed).size())
                request.window = nullptr;
        }
        if (request.window != nullptr)
            request.window->lastUsed = _now;
    }
    for (Request& request : requests) {
        if (request.window == nullptr)
            request.window = &create(device, request, owner);
    }
}

Window* Allocator::existing(DeviceId device, const Request& request) {
    if (Window* pin = _windows.buffer(request.buffer).pin;
        pin != nullptr && pin->location == device && !request.scratch)
        return pin;
    Window* best = nullptr;
    for (Window* window : _windows.buffer(request.buffer).windows[device]) {
        if (!request.scratch && !window->scratch && window->extents.contains(request.needed) &&
            (best == nullptr || window->extents.size() > best->extents.size()))
            best = window;
    }
    return best;
}

Window& Allocator::create(DeviceId device, const Request& request, Owner owner) {
    const Member& member = _members[device];
    const std::vector<Window*>& siblings = _windows.buffer(request.buffer).windows[device];
    IntervalSet bytes = aligned(request.wanted);

    // A share that moves a little grows its window, so that it soon stops needing new ones.
    // Many scattered windows are merged into one, since this loop visits each of them.
    constexpr std::size_t mostWindows = 32;
    constexpr std::uint64_t smallBytes = 16 << 10; // of a buffer that is not worth growing into step by step
    const Interval all = _windows.buffer(request.buffer).host->bytes;
    IntervalSet grown = siblings.size() >= mostWindows && !request.scratch ? all : bytes;
    for (Window* sibling : std::vector(siblings)) {
        if (sibling->scratch || request.scratch)
            continue;
        if (2 * sibling->bytes.intersection(bytes.hull()).size() > sibling->bytes.size())
            grown = all.size() <= smallBytes ? all : grown.hull().hull(sibling->bytes);
        if (heldBy(*sibling, false).empty())
            _windows.release(*sibling);
    }
    if (grown.size() <= member.info.maxAllocationBytes &&
        _windows.bytesOn(device) + grown.size() <= member.budget() / 2)
        bytes = grown;

    makeRoom(device, bytes.size(), owner);
    Window& window = _windows.allocate(request.buffer, device, bytes, request.scratch);
    window.lastUsed = _now;
    for (Window* sibling : std::vector(siblings)) {
        if (sibling == &window || sibling->scratch || window.scratch || !bytes.contains(sibling->extents))
            continue;
        _mover.fetch(window, heldBy(*sibling, false), {owner});
        _windows.release(*sibling);
    }
    return window;
}

StridedSet Allocator::heldBy(const Window& window, bool alone) {
    std::vector<Strided> held;
    _windows.buffer(window.buffer)
        .directory.visit(window.bytes, [&](const Strided& run, const Directory::Entry& entry) {
            if (entry.heldBy(window.id) && (!alone || (entry.holders.size() == 1 && !entry.fillPattern)))
                held.push_back(run);
        });
    return StridedSet(held);
}

void Allocator::makeRoom(DeviceId device, std::uint64_t bytes, Owner owner) {
    while (_windows.bytesOn(device) + bytes > _members[device].budget()) {
        Window* oldest = nullptr;
        for (const WindowId id : _windows.windowsOn(device)) {
            Window& window = _windows.at(id);
            if (!window.scratch && !_windows.isPin(window) &&
                window.lastUsed < (oldest != nullptr ? oldest->lastUsed : _now))
                oldest = &window;
        }
        if (oldest == nullptr)
            return;
        evict(*oldest, owner.task);
    }
}

void Allocator::evict(Window& window, TaskId task) {
    _mover.fetch(*_windows.buffer(window.buffer).host, heldBy(window, true), {{task, false}});
    _windows.release(window);
}

} // namespace jcl::plan
