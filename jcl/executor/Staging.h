#pragma once

#include <jcl/executor/DataChannel.h>
#include <jcl/executor/HostPool.h>
#include <jcl/executor/Window.h>

#include <deque>
#include <mutex>

namespace jcl::executor {

/// Allocates windows, and moves data between them and pageable host memory while kernels run. Thread-safe.
///
/// A GPU reads pageable memory slowly, so the bytes go through a ring of pinned blocks whenever a block is free. Reads
/// and writes are enqueued as non-blocking, since a blocking call in NVIDIA's driver stalls other threads' calls too.
class Staging {
public:
    static constexpr std::size_t blockBytes = std::size_t{2} << 20;

    explicit Staging(const Driver& driver);
    Staging(const Staging&) = delete;
    Staging& operator=(const Staging&) = delete;
    ~Staging();

    [[nodiscard]] WindowPointer allocate(const protocol::Allocate& request);

    /// Writes at most `blockBytes`. The write may still be in progress on return.
    void write(const Window& window, const Portion& portion, const std::byte* bytes);

    /// Waits until all earlier writes have reached the device.
    void finishWrites();

    /// A read in progress, of at most `blockBytes` of a window.
    struct Reading {
        DataChannel::Piece piece;
        cl::Event event = {};

        /// Waits until the bytes have arrived.
        DataChannel::Piece take();
    };
    [[nodiscard]] Reading read(const WindowPointer& window, const Portion& portion);

    /// `maxEagerBytes` of host memory for a small transfer. It is pinned unless all pinned slots are in use.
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
