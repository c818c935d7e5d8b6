#include <tests/plan/SimulatedMemory.h>

#include <cstring>
#include <stdexcept>

namespace jcl::plan {

using namespace protocol; // NOLINT(google-build-using-namespace)

void SimulatedMemory::allocate(Location device, const Allocate& allocate, std::uint64_t limit) {
    std::uint64_t taken = allocate.used();
    for (const auto& [id, window] : _windows)
        taken += window.device == device ? window.used : 0;
    if (taken > limit)
        throw std::logic_error("more memory than the device has");
    _windows[allocate.window] = {device, allocate.bytes, allocate.used(), Bytes(allocate.bytes.size(), 0xAB)};
}

std::uint8_t* SimulatedMemory::at(Location device, WindowId window, Interval bytes) {
    const auto found = _windows.find(window);
    if (found == _windows.end())
        throw std::runtime_error("no such window");
    if (found->second.device != device || !found->second.bytes.contains(bytes))
        throw std::logic_error("outside the window");
    return &found->second.memory[bytes.begin - found->second.bytes.begin];
}

void SimulatedMemory::move(const Instruction& instruction) {
    const Instruction::Operation& operation = instruction.operation;
    const Location device = instruction.location;
    const auto write = [&](WindowId window, const Strided& bytes, const void* packed) {
        for (std::uint64_t row = 0; row < bytes.count; ++row)
            std::memcpy(at(device, window, bytes.row(row)), static_cast<const char*>(packed) + (row * bytes.length),
                        bytes.length);
    };
    const auto read = [&](WindowId window, const Strided& bytes, void* packed) {
        for (std::uint64_t row = 0; row < bytes.count; ++row)
            std::memcpy(static_cast<char*>(packed) + (row * bytes.length), at(device, window, bytes.row(row)),
                        bytes.length);
    };
    if (const auto* upload = std::get_if<Upload>(&operation)) {
        write(upload->window, upload->bytes, upload->host);
    } else if (const auto* download = std::get_if<Download>(&operation)) {
        read(download->window, download->bytes, download->host);
    } else if (const auto* copy = std::get_if<Copy>(&operation)) {
        const auto* from =
            device.isClient() ? copy->source : reinterpret_cast<std::byte*>(at(device, copy->from, copy->bytes));
        auto* to =
            device.isClient() ? copy->host : reinterpret_cast<std::byte*>(at(device, copy->to, copy->destination()));
        if (copy->box.exists())
            copy->box.copy(from, to);
        else if (!copy->compares)
            std::memcpy(to, from, copy->bytes.size());
        else if (std::memcmp(to, from, copy->bytes.size()) != 0)
            throw std::runtime_error("the bytes differ");
    } else if (const auto* fill = std::get_if<Fill>(&operation)) {
        const Strided& rows = fill->bytes;
        auto* bytes =
            device.isClient() ? reinterpret_cast<std::uint8_t*>(fill->host) : at(device, fill->window, rows.hull());
        for (std::uint64_t i = 0; i < rows.size(); ++i)
            bytes[(i / rows.length * rows.pitch) + (i % rows.length)] = fill->pattern[i % fill->pattern.size()];
    } else if (const auto* send = std::get_if<Send>(&operation)) {
        Bytes bytes(send->bytes.size());
        read(send->window, send->bytes, bytes.data());
        _sent[instruction.id] = std::move(bytes);
    } else if (const auto* receive = std::get_if<Receive>(&operation)) {
        const auto sent = _sent.extract(receive->send);
        if (!sent)
            throw std::runtime_error("nothing came");
        write(receive->window, receive->bytes, sent.mapped().data());
    }
}

std::uint8_t& SimulatedMemory::Pointer::operator()(std::uint64_t index) const {
    if (index < bytes.begin || index >= bytes.end)
        throw std::logic_error("a kernel reaches outside its memory");
    return memory[index - bytes.begin];
}

SimulatedMemory::Pointer SimulatedMemory::pointer(Location device, const LaunchArgument& argument) {
    if (argument.kind != LaunchArgument::Kind::Window)
        return {argument.bytes, reinterpret_cast<std::uint8_t*>(argument.host)};
    const Interval bytes = _windows.contains(argument.window) ? _windows[argument.window].bytes : argument.bytes;
    return {bytes, at(device, argument.window, bytes)};
}

void SimulatedMemory::launch(Location device, const Launch& launch, const test::ModelJob& job, std::uint64_t size,
                             int error) {
    const Pointer from = pointer(device, launch.arguments[0]);
    const Pointer to = pointer(device, launch.arguments[1]);
    for (std::uint64_t step = launch.steps.begin; step < launch.steps.end; ++step)
        job.run(job.first + step, size, [&](std::uint64_t index) { return from(index) + error; }, to);
}

} // namespace jcl::plan
