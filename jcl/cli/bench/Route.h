#pragma once

#include <cstdint>

namespace jcl::cli {

/// A way to one word on a device, and to a one-item kernel that adds one to it. Calls take effect in order.
class Route {
public:
    Route() = default;
    Route(const Route&) = delete;
    Route& operator=(const Route&) = delete;
    virtual ~Route() = default;

    /// Sets the word. Need not wait.
    virtual void write(std::uint32_t value) = 0;

    /// Launches the kernel. Need not wait.
    virtual void launch() = 0;

    /// Waits for every launch.
    virtual void finish() = 0;

    /// Waits for the word.
    virtual std::uint32_t read() = 0;
};

} // namespace jcl::cli
