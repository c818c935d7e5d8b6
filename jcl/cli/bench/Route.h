#pragma once

#include <cstdint>

namespace jcl::cli {

/// The API under measurement, such as JCL or plain OpenCL. It holds one 32-bit word on a device, and a kernel of one
/// work-item that increments it. Calls take effect in order.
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

    /// Reads the word, and waits for the result.
    virtual std::uint32_t read() = 0;
};

} // namespace jcl::cli
