#include <jcl/plan/commands/Shortcut.h>

#include <jcl/plan/commands/ChunkPlanner.h>
#include <jcl/plan/policy/Suitability.h>

namespace jcl::plan {

/// The buffer's pinned window. Null if there is none, or if it does not hold all of the bytes.
const Window* Shortcut::pinOf(BufferId buffer, Interval bytes) const {
    const BufferRecord& record = _windows.buffer(buffer);
    const Window* pin = record.pin;
    record.directory.visit(bytes, [&](const Strided&, const Directory::Entry& entry) {
        pin = pin != nullptr && entry.heldBy(pin->id) ? pin : nullptr;
    });
    return pin;
}

bool Shortcut::take(const RunJob& command) {
    const KernelCall& call = *command.call;
    const DeviceId device = call.devices.front();
    const ProgramBuilds* builds = _programs.find(call.source->id);
    if (call.anyDevice || !call.source->asWritten() || call.keepsOrder() || builds == nullptr ||
        !builds->contains(device) || !builds->at(device).ended)
        return false;
    const auto isPinnedThere = [&](const CallArgument& argument) {
        const Window* pin = pinOf(argument.access.buffer, {0, argument.access.bufferBytes});
        return pin != nullptr && pin->location == device && argument.value.empty(); // an image has a shape
    };
    const auto isBuffer = [](const CallArgument& argument) { return argument.isBuffer(); };
    if (std::ranges::none_of(call.arguments, isBuffer) ||
        !std::ranges::all_of(call.arguments, [&](const auto& one) { return !one.isBuffer() || isPinnedThere(one); }))
        return false;
    if (!isOwn(device))
        return true;

    const ProgramBuild& build = builds->at(device);
    const auto kernel = static_cast<std::uint64_t>(findKernel(build, call.signature->name) - build.signatures.data());
    Launch launch{call.source->id, kernel, call.range, {0, call.range.steps()}, {}};
    std::vector<Use> uses;
    launch.arguments.reserve(call.arguments.size());
    for (const CallArgument& argument : call.arguments) {
        const Window* pin = argument.isBuffer() ? _windows.buffer(argument.access.buffer).pin : nullptr;
        launch.arguments.push_back(
            launchArgumentOf(argument, call.signature->parameters[launch.arguments.size()].space, pin));
        if (pin != nullptr)
            uses.push_back({pin->id, pin->bytes, argument.access.writes()});
    }
    steps.push_back({{_first, device, {}, std::move(launch)}, std::move(uses)});
    return true;
}

bool Shortcut::take(const CopyBuffers& command) {
    const CopyBuffers::Piece& piece = command.pieces.front();
    const Interval target{piece.at, piece.at + piece.bytes.size()};
    const Window* from = pinOf(piece.from, piece.bytes);
    const Window* to = pinOf(piece.to, target);
    if (command.pieces.size() > 1 || from == nullptr || to == nullptr || from == to)
        return false;
    const Use read{from->id, piece.bytes, false};
    const Use written{to->id, target, true};
    if (from->location == to->location && isOwn(to->location))
        steps.push_back({{_first, to->location, {}, Copy{from->id, to->id, piece.bytes, piece.at}}, {read, written}});
    if (from->location != to->location && isOwn(from->location))
        steps.push_back({{_first, from->location, {}, Send{from->id, piece.bytes, to->location.device()}}, {read}});
    if (from->location != to->location && isOwn(to->location))
        steps.push_back(
            {{{_first.value + 1}, to->location, {}, Receive{to->id, target, from->location.device(), _first}},
             {written}});
    return true;
}

bool Shortcut::take(const FillBuffer& command) {
    const Window* pin = pinOf(command.buffer, command.bytes);
    if (pin != nullptr && isOwn(pin->location))
        steps.push_back({{_first, pin->location, {}, Fill{pin->id, command.bytes, command.pattern}},
                         {{pin->id, command.bytes, true}}});
    return pin != nullptr;
}

} // namespace jcl::plan
