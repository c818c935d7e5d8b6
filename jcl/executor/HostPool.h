#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>

namespace jcl::executor {

/// Host memory for windows. It keeps some that was freed, since fresh pages cost more than the copy that fills them.
/// Thread-safe. It must outlive what it hands out.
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
