#include <jcl/executor/Staging.h>

#include <jcl/executor/Quirks.h>
#include <jcl/system/Cores.h>
#include <jcl/system/Memory.h>

#include <cstring>

namespace jcl::executor {

Staging::Staging(const Driver& driver, bool forFrames) : _driver(driver) {
    if (quirks::sharesHostMemory(driver.info))
        return;
    const auto calling = driver.lock();
    const std::size_t count = system::copyThreads() * (forFrames && !driver.singleThreaded ? 3 : 1);
    _pinned = cl::Buffer(driver.context, CL_MEM_ALLOC_HOST_PTR, count * blockBytes);
    const cl::CommandQueue queue(driver.context, driver.device);
    auto* memory = static_cast<std::byte*>(
        queue.enqueueMapBuffer(_pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, count * blockBytes));
    _blocks.reserve(count);
    for (std::size_t i = 0; i < count; ++i)
        _free.push_back(&_blocks.emplace_back(Block{memory + (i * blockBytes), {driver.context, driver.device}}));
}

Staging::~Staging() {
    if (_blocks.empty())
        return;
    clEnqueueUnmapMemObject(_blocks.front().queue(), _pinned(), _blocks.front().memory, 0, nullptr, nullptr);
    clFinish(_blocks.front().queue());
}

std::shared_ptr<Staging::Block> Staging::borrow() {
    std::unique_lock lock(_mutex);
    _returned.wait(lock, [this] { return !_free.empty(); });
    Block* block = _free.back();
    _free.pop_back();
    return {block, [this](Block* returned) {
                const std::lock_guard returning(_mutex);
                _free.push_back(returned);
                _returned.notify_one();
            }};
}

WindowPointer Staging::allocate(protocol::Interval bytes) {
    if (bytes.empty() || bytes.size() > _driver.info.maxAllocationBytes)
        throw DeviceError("it cannot allocate " + std::to_string(bytes.size()) + " bytes in one piece");
    const std::shared_ptr<Window> window(new Window{bytes, nullptr, {}}, [this](const Window* released) {
        const auto calling = _driver.lock();
        delete released;
    });
    if (_blocks.empty()) {
        window->shared = system::allocateZeros(bytes.size());
        window->buffer = cl::Buffer(_driver.context, CL_MEM_USE_HOST_PTR, bytes.size(), window->shared.get());
        return window;
    }
    const auto block = borrow();
    const auto calling = _driver.lock();
    window->buffer = cl::Buffer(_driver.context, CL_MEM_READ_WRITE, bytes.size());
    block->queue.enqueueWriteBuffer(window->buffer, CL_TRUE, 0, 1, block->memory); // drivers allocate at the first use
    return window;
}

void Staging::write(const Window& window, std::size_t offset, std::span<const std::byte> bytes) {
    if (window.shared) {
        std::memcpy(window.shared.get() + offset, bytes.data(), bytes.size());
        return;
    }
    const auto block = borrow();
    std::memcpy(block->memory, bytes.data(), bytes.size());
    const auto calling = _driver.lock();
    block->queue.enqueueWriteBuffer(window.buffer, CL_TRUE, offset, bytes.size(), block->memory);
}

Conduit::Piece Staging::read(const WindowPointer& window, std::size_t offset, std::size_t size) {
    if (window->shared)
        return {{window->shared.get() + offset, size}, window};
    const auto block = borrow();
    const auto calling = _driver.lock();
    block->queue.enqueueReadBuffer(window->buffer, CL_TRUE, offset, size, block->memory);
    return {{block->memory, size}, block};
}

} // namespace jcl::executor
