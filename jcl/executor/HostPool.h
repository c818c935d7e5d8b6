#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>

namespace jcl::executor {

/// An allocator of host memory for windows. It reuses freed blocks, since faulting in fresh pages costs more than the
/// copy that fills them. Thread-safe. It must outlive the blocks that it hands out.
class HostPool {
public:
    /// The contents are arbitrary.
    [[nodiscard]] std::shared_ptr<std::byte> take(std::size_t size);

private:
    std::mutex _mutex;
    std::multimap<std::size_t, std::shared_ptr<std::byte>> _kept;
    std::size_t _keptBytes = 0;
};

} // namespace jcl::executor
