#pragma once

#include <jcl/executor/DataChannel.h>
#include <jcl/executor/HostPool.h>
#include <jcl/executor/Window.h>

#include <deque>
#include <mutex>

namespace jcl::executor {

/// Makes windows, and moves data between them and ordinary memory, beside the kernels. Thread-safe.
///
/// A GPU reads ordinary memory slowly, so the bytes go through a ring of pinned blocks, while one is free. No call of
/// the driver blocks, since NVIDIA's then stops the other threads' too.
class Staging {
public:
    static constexpr std::size_t blockBytes = std::size_t{2} << 20;

    explicit Staging(const Driver& driver);
    Staging(const Staging&) = delete;
    Staging& operator=(const Staging&) = delete;
    ~Staging();

    [[nodiscard]] WindowPointer allocate(const protocol::Allocate& request);

    /// Takes at most `blockBytes`. They may still be on their way when it returns.
    void write(const Window& window, std::size_t offset, std::span<const std::byte> bytes);

    /// Waits until all that was written has arrived.
    void finishWrites();

    /// At most `blockBytes` on their way from a window.
    struct Reading {
        DataChannel::Piece piece;
        cl::Event event = {};

        /// Waits until they have arrived.
        DataChannel::Piece take();
    };
    [[nodiscard]] Reading read(const WindowPointer& window, std::size_t offset, std::size_t size);

    /// `maxPostedBytes` of memory for a small transfer: pinned, while there is enough.
    [[nodiscard]] std::shared_ptr<std::byte> slot();

private:
    struct Block {
        std::byte* memory;
        cl::Event sent = {}; // must end before the memory is used again
    };
    std::shared_ptr<Block> borrow();

    const Driver& _driver;
    HostPool _hostPool;
    cl::CommandQueue _writes;
    cl::CommandQueue _reads;
    cl::Buffer _pinned;
    std::vector<Block> _blocks;
    std::mutex _mutex;
    std::deque<Block*> _free;
    std::vector<std::byte*> _slots;
};

} // namespace jcl::executor
