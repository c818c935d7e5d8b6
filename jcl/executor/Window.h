#pragma once

#include <jcl/Error.h>
#include <jcl/executor/Driver.h>
#include <jcl/protocol/Interval.h>

#include <memory>

namespace jcl::executor {

/// A device's memory for some bytes of one buffer.
struct Window {
    protocol::Interval bytes;
    std::shared_ptr<std::byte> shared; ///< The same memory, where the device works in the host's.
    cl::Buffer buffer;
    std::uint64_t used; ///< The memory that it takes.

    /// Where `part` begins in the window. Throws unless it lies within.
    [[nodiscard]] std::size_t offsetOf(protocol::Interval part) const {
        if (part.empty() || !bytes.contains(part))
            throw DeviceError("an instruction reaches outside its window");
        return part.begin - bytes.begin;
    }
};

using WindowPointer = std::shared_ptr<const Window>;

/// Throws if the window is null, as after an allocation that failed.
inline const Window& existing(const WindowPointer& window) {
    if (!window)
        throw DeviceError("the memory for a buffer could not be allocated");
    return *window;
}

} // namespace jcl::executor
