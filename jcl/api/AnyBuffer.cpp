#include <jcl/Region.h>
#include <jcl/api/BufferState.h>
#include <jcl/api/DeviceRegistry.h>
#include <jcl/api/Failures.h>
#include <jcl/engine/Engine.h>
#include <jcl/system/FileMemory.h>
#include <jcl/system/Memory.h>
#include <jcl/system/SharedMemory.h>

#include <fmt/core.h>

namespace jcl {

using detail::Internals;
using Purpose = protocol::HostAccess::Kind;

namespace {

constexpr std::size_t mostBytes = std::size_t{1} << 60;

std::size_t checkedBytes(ElementType type, std::size_t count) {
    if (type.size == 0 || count > mostBytes / type.size)
        throw ArgumentError(fmt::format("a buffer cannot have {} elements of {} bytes", count, type.size));
    return count * type.size;
}

AnyBuffer bufferOn(ElementType type, std::span<std::byte> memory, Internals::BufferState::Memory kind,
                   const std::shared_ptr<const void>& owner = {}) {
    if (type.size == 0 || memory.size() % type.size != 0)
        throw ArgumentError(fmt::format("{} bytes are no whole number of elements of {}", memory.size(), type.size));
    const std::shared_ptr<std::byte> first(owner, memory.data());
    return Internals::wrap<AnyBuffer>(std::make_shared<Internals::BufferState>(type, memory.size(), first, kind));
}

} // namespace

AnyBuffer::State::State(ElementType elementType, std::size_t byteCount, std::shared_ptr<std::byte> memory,
                        Memory memoryKind)
    : type(elementType), bytes(byteCount), kind(memoryKind), _memory(std::move(memory)),
      _fillPattern(kind <= Memory::Spilled ? 1 : 0, '\0') {}

AnyBuffer::State::State(ElementType elementType, std::size_t byteCount, Internals::GridState grid,
                        protocol::BufferId id)
    : type(elementType), bytes(byteCount), kind(Memory::Foreign), _grid(std::move(grid)), _id(id) {}

AnyBuffer::State::~State() {
    if (kind == Memory::Foreign || (_grid.engine && _grid.engine->isInherited()))
        return;
    giveBack();
    if (_grid.engine)
        _grid.engine->dropBuffer(_id);
}

void AnyBuffer::State::giveBack() {
    if (_grid.engine && isLent())
        _grid.engine->access(_id, {0, bytes}, Purpose::Reclaim, [] {});
}

bool AnyBuffer::State::belongsElsewhere(const engine::Engine& engine) {
    const std::lock_guard lock(_mutex);
    return _grid.engine && _grid.engine.get() != &engine;
}

protocol::BufferId AnyBuffer::State::bind(const Internals::GridState& grid) {
    const std::lock_guard lock(_mutex);
    if (!_grid.engine) {
        if (kind == Memory::Owned && grid.engine->sharesMemory() && !grid.engine->isInherited()) {
            const bool isZeros = _fillPattern == std::string(1, '\0');
            if (auto shared = isZeros ? system::allocateShared(bytes) : system::moveToShared({_memory.get(), bytes}))
                _memory = system::countedAsHome(shared, bytes);
        }
        _id = grid.engine->addBuffer(_memory, bytes, _fillPattern);
        _grid = grid;
    }
    if (_grid.engine != grid.engine)
        throw ArgumentError("a buffer belongs to another grid");
    return _id;
}

Internals::GridState AnyBuffer::State::grid() {
    const std::lock_guard lock(_mutex);
    return _grid;
}

void AnyBuffer::State::requireWritable() const {
    if (isReadOnly())
        throw ArgumentError("a buffer that borrows const memory cannot be written, nor one of a write-protected file");
}

void AnyBuffer::State::fill(protocol::Interval range, std::string pattern) {
    requireWritable();
    if (range.empty())
        return;
    ++changes;
    std::unique_lock lock(_mutex);
    if (_grid.engine) {
        lock.unlock();
        _grid.engine->run(protocol::FillBuffer{{}, _id, range, std::move(pattern)});
        return;
    }
    system::fillMemory({_memory.get() + range.begin, range.size()}, pattern);
    _fillPattern = !isLent() && range.size() == bytes ? std::move(pattern) : "";
}

void AnyBuffer::State::requireWithin(std::size_t offset, std::size_t size) const {
    if (offset > bytes || size > bytes - offset)
        throw ArgumentError(
            fmt::format("{} bytes from byte {} on reach past the end of a buffer of {}", size, offset, bytes));
}

void AnyBuffer::State::hostAccess(std::size_t offset, std::size_t size, Purpose purpose,
                                  const std::function<void(std::byte*)>& action) {
    requireWithin(offset, size);
    if (purpose == Purpose::Write)
        requireWritable();
    if (size == 0)
        return;
    changes += purpose == Purpose::Write ? 1 : 0;
    std::unique_lock lock(_mutex);
    if (!_grid.engine) {
        if (purpose == Purpose::Write)
            _fillPattern.clear();
        return action(_memory.get() + offset);
    }
    lock.unlock();
    detail::throwIf(
        _grid.engine->access(_id, {offset, offset + size}, purpose, [&] { action(_memory.get() + offset); }));
}

std::vector<std::byte> detail::contentsOf(const AnyBuffer& buffer) {
    std::vector<std::byte> bytes(Internals::state(buffer).bytes);
    buffer.readBytes(bytes);
    return bytes;
}

AnyBuffer::AnyBuffer(ElementType type, std::size_t count) {
    const std::size_t bytes = checkedBytes(type, count);
    system::Home home = system::allocateHome(bytes);
    _state = std::make_shared<State>(type, bytes, std::move(home.memory),
                                     home.isInFile ? State::Memory::Spilled : State::Memory::Owned);
}

AnyBuffer AnyBuffer::borrowBytes(ElementType type, std::span<std::byte> memory) {
    return bufferOn(type, memory, State::Memory::Borrowed);
}

AnyBuffer AnyBuffer::borrowBytes(ElementType type, std::span<const std::byte> memory) {
    return bufferOn(type, {const_cast<std::byte*>(memory.data()), memory.size()}, State::Memory::BorrowedReadOnly);
}

AnyBuffer AnyBuffer::adoptBytes(ElementType type, std::shared_ptr<std::byte> memory, std::size_t bytes) {
    const std::span all(memory.get(), bytes);
    return bufferOn(type, all, State::Memory::Adopted, std::move(memory));
}

AnyBuffer AnyBuffer::adoptBytes(ElementType type, const std::shared_ptr<const std::byte>& memory, std::size_t bytes) {
    return bufferOn(type, {const_cast<std::byte*>(memory.get()), bytes}, State::Memory::AdoptedReadOnly, memory);
}

ElementType AnyBuffer::elementType() const {
    return Internals::state(*this).type;
}

std::size_t AnyBuffer::size() const {
    return _state ? _state->bytes / _state->type.size : 0;
}

void AnyBuffer::readBytes(std::span<std::byte> destination, std::size_t offset) const {
    Internals::state(*this).hostAccess(offset, destination.size(), Purpose::Read, [&](const std::byte* memory) {
        system::copyMemory(destination.data(), {memory, destination.size()});
    });
}

void AnyBuffer::writeBytes(std::span<const std::byte> source, std::size_t offset) {
    Internals::state(*this).hostAccess(offset, source.size(), Purpose::Write,
                                       [&](std::byte* memory) { system::copyMemory(memory, source); });
}

void AnyBuffer::fillBytes(std::span<const std::byte> element, std::size_t offset, std::size_t count) {
    constexpr std::size_t mostElementBytes = 1 << 20; // it travels in a message
    const Region region(*this, offset, count);
    if (element.size() != elementType().size || element.size() > mostElementBytes)
        throw ArgumentError(
            fmt::format("a fill takes one element, which has {} bytes and may have {}, but was given {}",
                        elementType().size, mostElementBytes, element.size()));
    _state->fill({bytesOf(region.offset()), bytesOf(offset + count)},
                 {reinterpret_cast<const char*>(element.data()), element.size()});
}

void AnyBuffer::sync() const {
    State& state = Internals::state(*this);
    state.hostAccess(0, state.bytes, state.isLent() ? Purpose::Reclaim : Purpose::Read, [](std::byte*) {});
}

Future AnyBuffer::fetchBytes(std::size_t offset, std::size_t size) const {
    State& state = Internals::state(*this);
    state.requireWithin(offset, size);
    const Internals::GridState grid = state.grid();
    if (!grid.engine || size == 0)
        return Internals::make<Future>(
            {{}, {}, std::make_shared<detail::DeviceRegistry>(std::vector<protocol::DeviceInfo>()), {}});
    const Purpose purpose = state.isLent() && size == state.bytes ? Purpose::Reclaim : Purpose::Read;
    auto taskHandle = grid.engine->accessLater(state.bind(grid), {offset, offset + size}, purpose, [] {});
    grid.engine->hurry();
    return Internals::make<Future>({grid.engine, {std::move(taskHandle)}, grid.devices, {}});
}

void AnyBuffer::expect(ElementType type) const {
    if (elementType() != type)
        throw ArgumentError("the buffer's elements are of another type than the one asked for");
}

std::size_t AnyBuffer::bytesOf(std::size_t count) const {
    return checkedBytes(elementType(), count);
}

} // namespace jcl
