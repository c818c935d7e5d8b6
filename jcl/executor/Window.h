#pragma once

#include <jcl/Error.h>
#include <jcl/executor/Driver.h>
#include <jcl/protocol/Ids.h>
#include <jcl/protocol/Imaging.h>
#include <jcl/protocol/Interval.h>

#include <memory>
#include <optional>

namespace jcl::executor {

/// A device's memory for some bytes of one buffer.
struct Window {
    protocol::Interval bytes;
    std::shared_ptr<std::byte> shared; ///< The same memory, where the device works in the host's.
    cl::Buffer buffer;
    std::uint64_t used; ///< The memory that it takes.

    /// The driver's image of its bytes, once a kernel has taken them for one. Only the launching thread uses it.
    struct DriverImage {
        protocol::ImageShape shape;
        cl::Memory image;
        protocol::InstructionId version; ///< The last write that it shows.
    };
    mutable std::optional<DriverImage> picture = {};

    /// Where `part` begins in the window. Throws unless it lies within.
    [[nodiscard]] std::size_t offsetOf(protocol::Interval part) const {
        if (part.empty() || !bytes.contains(part))
            throw DeviceError("an instruction reaches outside its window");
        return part.begin - bytes.begin;
    }

    /// The driver's buffer for just those bytes. Empty is all.
    [[nodiscard]] cl::Buffer viewOf(protocol::Interval part) const {
        if (part.empty() || part == bytes)
            return buffer;
        const cl_buffer_region region{offsetOf(part), part.size()};
        return cl::Buffer(buffer).createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region);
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
