#include <jcl/plan/commands/BufferSteps.h>
#include <jcl/plan/policy/ReductionGeometry.h>

namespace jcl::plan {

std::vector<Window*> BufferSteps::windowsFor(DeviceId device, const std::vector<Use>& uses, std::size_t receivers) {
    if (_spoiled)
        return {};
    std::vector<Allocator::Request> requests;
    requests.reserve(uses.size());
    for (const Use& use : uses)
        requests.push_back({use.buffer, use.bytes.hull(), use.bytes.hull().hull(use.wanted)});
    _memory.allocator.place(device, requests, _owner);
    std::vector<Window*> windows;
    for (const Use& use : uses) {
        Window& window = *windows.emplace_back(requests[windows.size()].window);
        if (use.reads && !_spoiled)
            _spoiled = _memory.mover.fetch(window, use.bytes, {_owner, receivers});
    }
    return _spoiled ? std::vector<Window*>() : windows;
}

void BufferSteps::launch(DeviceId device, Launch launch, const std::vector<Use>& uses) {
    const std::vector<Window*> windows = windowsFor(device, uses);
    if (windows.empty())
        return;
    WindowTable::InstructionBuilder builder(_memory.windows, {.kind = PendingInstruction::Kind::Launch,
                                                              .location = device,
                                                              .owner = _owner,
                                                              .expectedSeconds = launch.expectedSeconds});
    for (std::size_t i = 0; i < uses.size(); ++i) {
        Window& window = *windows[i];
        launch.arguments.push_back({.kind = LaunchArgument::Kind::Window, .window = window.id});
        launch.arguments.push_back(numberArgument(uses[i].bytes.begin - window.bytes.begin));
        if (uses[i].reads)
            builder.reads(window, uses[i].bytes);
        if (uses[i].writes) {
            builder.writes(window, uses[i].bytes);
            _memory.windows.written(window, uses[i].bytes, _owner.task);
        }
    }
    builder.issue(std::move(launch));
}

void BufferSteps::copy(DeviceId device, const Use& from, const Use& to, std::size_t receivers) {
    const std::vector<Window*> windows = windowsFor(device, {from, to}, receivers);
    if (windows.empty())
        return;
    _memory.mover.copy(*windows[0], from.bytes, *windows[1], to.bytes, _owner);
    _memory.windows.written(*windows[1], to.bytes, _owner.task);
}

BufferSteps::Answer BufferSteps::peek(DeviceId device, const Use& use) {
    const auto answer = std::make_shared<std::optional<std::string>>();
    for (Window* window : windowsFor(device, {use}))
        WindowTable::InstructionBuilder(_memory.windows, {.location = device, .owner = _owner, .answer = answer})
            .reads(*window, use.bytes)
            .issue(Peek{window->id, use.bytes.hull()});
    return answer;
}

} // namespace jcl::plan
