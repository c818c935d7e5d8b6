#include <jcl/executor/Staging.h>

#include <jcl/executor/Quirks.h>
#include <jcl/protocol/Instruction.h>
#include <jcl/system/Cores.h>
#include <jcl/system/Memory.h>

#include <cstring>

namespace jcl::executor {

Staging::Staging(const Driver& driver) : _driver(driver) {
    if (quirks::sharesHostMemory(driver.info))
        return;
    const auto calling = driver.lock();
    const std::size_t count = (2 * system::copyThreads()) + 2; // each reading thread holds two blocks
    const std::size_t bytes = (count * blockBytes) + (128 * protocol::maxEagerBytes);
    _writes = cl::CommandQueue(driver.context, driver.device);
    _reads = cl::CommandQueue(driver.context, driver.device);
    _pinned = cl::Buffer(driver.context, CL_MEM_ALLOC_HOST_PTR, bytes);
    auto* memory =
        static_cast<std::byte*>(_writes.enqueueMapBuffer(_pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes));
    _blocks.reserve(count);
    for (std::size_t i = 0; i < count; ++i)
        _free.push_back(&_blocks.emplace_back(Block{memory + (i * blockBytes)}));
    for (std::size_t at = count * blockBytes; at < bytes; at += protocol::maxEagerBytes)
        _slots.push_back(memory + at);
}

Staging::~Staging() {
    if (_blocks.empty())
        return;
    const auto calling = _driver.lock();
    clFinish(_reads());
    clEnqueueUnmapMemObject(_writes(), _pinned(), _blocks.front().memory, 0, nullptr, nullptr);
    clFinish(_writes());
}

std::shared_ptr<Staging::Block> Staging::borrow() {
    std::unique_lock lock(_mutex);
    if (_free.empty()) { // never wait: the caller is a network thread, and frames to a dead peer may hold all blocks
        lock.unlock();
        const std::shared_ptr<std::byte> memory = _hostPool.take(blockBytes);
        return {new Block{memory.get()}, [memory](const Block* used) {
                    if (used->sent() != nullptr)
                        clWaitForEvents(1, &used->sent());
                    delete used;
                }};
    }
    const std::shared_ptr<Block> block(_free.front(), [this](Block* returned) {
        const std::lock_guard returning(_mutex);
        _free.push_back(returned);
    });
    _free.pop_front();
    lock.unlock();
    if (const cl::Event sent = std::move(block->sent); sent() != nullptr)
        sent.wait();
    return block;
}

std::shared_ptr<std::byte> Staging::slot() {
    const std::lock_guard lock(_mutex);
    if (_slots.empty())
        return system::allocateZeros(protocol::maxEagerBytes);
    std::byte* memory = _slots.back();
    _slots.pop_back();
    return {memory, [this](std::byte* returned) {
                const std::lock_guard returning(_mutex);
                _slots.push_back(returned);
            }};
}

WindowPointer Staging::allocate(const protocol::Allocate& request) {
    const protocol::Interval bytes = request.bytes;
    const std::uint64_t used = _driver.info.sparsePage != 0 ? request.used() : bytes.size();
    if (used == 0 || used > _driver.info.maxAllocationBytes)
        throw DeviceError("it cannot allocate " + std::to_string(used) + " bytes in one piece");
    const std::shared_ptr<Window> window(new Window{bytes, nullptr, {}, request.used()},
                                         [this](const Window* released) {
                                             const auto calling = _driver.lock();
                                             delete released;
                                         });
    if (_blocks.empty()) {
        window->shared = used < bytes.size() ? system::allocateSparse(bytes.size()) : _hostPool.take(used);
        window->buffer = cl::Buffer(_driver.context, CL_MEM_USE_HOST_PTR, used, window->shared.get());
        return window;
    }
    {
        const auto calling = _driver.lock();
        const std::uint64_t slack =
            quirks::checksBounds(_driver.info)
                ? 0
                : std::min<std::uint64_t>(system::slackBytes, _driver.info.maxAllocationBytes - used);
        window->buffer = cl::Buffer(_driver.context, CL_MEM_READ_WRITE, bytes.size() + slack);
    }
    constexpr std::byte zero{};
    write(*window, {{bytes.begin, bytes.begin + 1}}, &zero); // drivers allocate lazily, so force it now
    finishWrites();
    return window;
}

void Staging::write(const Window& window, const Portion& portion, const std::byte* bytes) {
    if (window.shared)
        return window.scatter(portion, bytes);
    const auto block = borrow();
    std::memcpy(block->memory, bytes, portion.packed.size());
    const auto calling = _driver.lock();
    const bool blocking = _driver.singleThreaded;
    window.enqueueWrite(_writes, portion, block->memory, blocking, blocking ? nullptr : &block->sent);
    _writes.flush();
}

void Staging::finishWrites() {
    if (_blocks.empty() || _driver.singleThreaded)
        return;
    cl::Event marker;
    _writes.enqueueMarkerWithWaitList(nullptr, &marker);
    _writes.flush();
    marker.wait();
}

Staging::Reading Staging::read(const WindowPointer& window, const Portion& portion) {
    const std::size_t size = portion.packed.size();
    if (existing(window).shared && portion.all.isPlain())
        return {{{window->shared.get() + window->offsetOf(portion.all.hull()) + portion.packed.begin, size}, window}};
    if (window->shared) {
        const auto packed = std::make_shared<std::vector<std::byte>>(size);
        window->gather(portion, packed->data());
        return {{*packed, packed}};
    }
    const auto block = borrow();
    Reading reading{{{block->memory, size}, block}};
    const auto calling = _driver.lock();
    const bool blocking = _driver.singleThreaded;
    window->enqueueRead(_reads, portion, block->memory, blocking, blocking ? nullptr : &block->sent);
    _reads.flush();
    reading.event = block->sent;
    return reading;
}

DataChannel::Piece Staging::Reading::take() {
    if (event() != nullptr)
        event.wait();
    return std::move(piece);
}

} // namespace jcl::executor
