#include <jcl/engine/replica/CommandHasher.h>

#include <jcl/protocol/Seal.h>
#include <jcl/protocol/WireArchive.h>

#include <fmt/core.h>

namespace jcl::engine {
namespace {

std::uint64_t hashOf(const std::byte* memory, protocol::Interval bytes) {
    return protocol::checksumOf({reinterpret_cast<const char*>(memory) + bytes.begin, bytes.size()});
}

template <class Enum> std::uint64_t numberOf(Enum value) {
    return static_cast<std::uint64_t>(value);
}

} // namespace

template <class... Values> void CommandHasher::add(const Values&... values) {
    protocol::WireWriter writer(_words);
    (writer & ... & values);
}

void CommandHasher::addBuffer(protocol::BufferId buffer) {
    add(buffer);
    if (_reclaimed.erase(buffer) != 0)
        add(hashOf(_memory.at(buffer).bytes.get(), {0, _memory.at(buffer).size}));
}

std::uint64_t CommandHasher::finishCommand(const char* kind, std::string_view detail, bool writes) {
    add(_rounds);
    const std::uint64_t hash = hashOf(_words.data(), {0, _words.size()}) ^ protocol::checksumOf(kind);
    _words.clear();
    return _ranks.note(hash, kind, detail, writes);
}

bool CommandHasher::note(const protocol::AddBuffer& command) {
    _memory[command.buffer] = {command.memory, command.size};
    add(command.size, command.fillPattern,
        _hashesData && command.fillPattern.empty() ? hashOf(command.memory.get(), {0, command.size}) : 0);
    finishCommand("the making of buffer", fmt::format("{} of {} bytes", command.buffer.value, command.size));
    return true;
}

bool CommandHasher::note(const protocol::DropBuffer& command) {
    _memory.erase(command.buffer);
    _reclaimed.erase(command.buffer);
    add(command.buffer);
    finishCommand("the release of buffer", std::to_string(command.buffer.value));
    return true;
}

bool CommandHasher::note(const protocol::LoadProgram& command) {
    add(command.source->id, command.devices);
    finishCommand("the build of a program");
    return true;
}

bool CommandHasher::note(const protocol::RunJob& command) {
    const protocol::KernelCall& call = *command.call;
    add(call.source->id, call.signature->name, call.range, call.devices, call.only, call.limitSeconds,
        numberOf(call.balancing.kind), call.balancing.speeds);
    for (const protocol::CallArgument& argument : call.arguments) {
        const protocol::AccessPattern& pattern = argument.access.pattern;
        add(argument.value, argument.localBytes);
        if (!argument.isBuffer())
            continue;
        addBuffer(argument.access.buffer);
        add(argument.access.view, numberOf(argument.access.mode), numberOf(pattern.kind), pattern.stride,
            numberOf(pattern.shift), pattern.haloBefore, pattern.haloAfter, pattern.planes, pattern.reach != nullptr);
    }
    for (const protocol::Reducing::Object& object : call.reducing.objects)
        add(object.buffer, object.accumulates);
    finishCommand("a launch of", call.signature->name);
    return true;
}

bool CommandHasher::note(const protocol::HostAccess& command) {
    using Kind = protocol::HostAccess::Kind;
    const bool writes = command.kind == Kind::Write;
    add(command.buffer, command.bytes, numberOf(command.kind));
    const std::uint64_t number = finishCommand(
        writes ? "a write of" : "a read of",
        fmt::format("{} bytes of buffer {}", command.bytes.size(), command.buffer.value), writes && _hashesData);
    if (writes && _hashesData)
        _writes[command.task] = {number, _memory.at(command.buffer).bytes, command.bytes};
    if (command.kind == Kind::Reclaim && _hashesData)
        _reclaimed.insert(command.buffer);
    return true;
}

bool CommandHasher::note(const protocol::FillBuffer& command) {
    add(command.buffer, command.bytes, command.pattern);
    finishCommand("a fill of buffer", std::to_string(command.buffer.value));
    return true;
}

bool CommandHasher::note(const protocol::CopyBuffers& command) {
    for (const protocol::CopyBuffers::Piece& piece : command.pieces) {
        addBuffer(piece.from);
        add(piece.bytes, piece.to, piece.at, piece.device.has_value(), piece.device.value_or(protocol::DeviceId()),
            piece.pins);
    }
    finishCommand("a copy to buffer", command.pieces.empty() ? "" : std::to_string(command.pieces.front().to.value));
    return true;
}

bool CommandHasher::note(const protocol::CopyBox& command) {
    add(command.from, command.first, command.to, command.at, command.box, command.device.has_value(),
        command.device.value_or(protocol::DeviceId()));
    finishCommand("a copy of rows to buffer", std::to_string(command.to.value));
    return true;
}

bool CommandHasher::note(const protocol::CancelJob& command) {
    add(command.task);
    finishCommand("the cancelling of a job");
    return true;
}

std::function<void()> CommandHasher::watching(protocol::TaskId task, std::function<void()> work) {
    auto write = _writes.extract(task);
    if (!write)
        return work;
    return [&ranks = _ranks, work = std::move(work), write = std::move(write.mapped())] {
        work();
        ranks.noteBytes(write.command, hashOf(write.memory.get(), write.bytes));
    };
}

} // namespace jcl::engine
