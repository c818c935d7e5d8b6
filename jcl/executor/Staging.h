#pragma once

#include <jcl/executor/Conduit.h>
#include <jcl/executor/Window.h>

#include <condition_variable>

namespace jcl::executor {

/// Makes windows, and moves bulk data between them and ordinary memory beside the kernels. Thread-safe.
///
/// A GPU reads ordinary memory slowly, so the bytes go through a ring of pinned blocks, a block for each thread.
class Staging {
public:
    static constexpr std::size_t blockBytes = std::size_t{2} << 20;

    /// With `forFrames` there are blocks enough for all the frames that a conduit may hold.
    Staging(const Driver& driver, bool forFrames);
    Staging(const Staging&) = delete;
    Staging& operator=(const Staging&) = delete;
    ~Staging();

    [[nodiscard]] WindowPointer allocate(protocol::Interval bytes);

    /// Each takes at most `blockBytes`, and returns when the bytes have arrived.
    void write(const Window& window, std::size_t offset, std::span<const std::byte> bytes);
    [[nodiscard]] Conduit::Piece read(const WindowPointer& window, std::size_t offset, std::size_t size);

private:
    struct Block {
        std::byte* memory;
        cl::CommandQueue queue;
    };
    std::shared_ptr<Block> borrow();

    const Driver& _driver;
    cl::Buffer _pinned;
    std::vector<Block> _blocks;
    std::mutex _mutex;
    std::condition_variable _returned;
    std::vector<Block*> _free;
};

} // namespace jcl::executor
