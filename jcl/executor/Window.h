#pragma once

#include <jcl/Error.h>
#include <jcl/executor/Driver.h>
#include <jcl/protocol/Ids.h>
#include <jcl/protocol/Imaging.h>
#include <jcl/protocol/Interval.h>
#include <jcl/protocol/Strided.h>

#include <memory>
#include <optional>

namespace jcl::executor {

/// A part of the bytes of a transfer.
struct Portion {
    protocol::Strided all;
    protocol::Interval packed = {0, all.size()}; ///< Its place among them, when they are packed.
};

/// A device's memory for some bytes of one buffer.
struct Window {
    protocol::Interval bytes;
    std::shared_ptr<std::byte> shared; ///< The host address of `buffer`, if the device works in host memory.
    cl::Buffer buffer;
    std::uint64_t used; ///< The bytes of memory that the window occupies.

    /// The vendor's image of these bytes, once a kernel has used them as an image. Only the launching thread uses it.
    struct DriverImage {
        protocol::ImageShape shape;
        cl::Memory image;
        protocol::InstructionId version; ///< The last write that the image contains.
    };
    mutable std::optional<DriverImage> cached = {};

    /// The offset of `part` in the window. Throws unless the window contains `part`.
    [[nodiscard]] std::size_t offsetOf(protocol::Interval part) const {
        if (part.empty() || !bytes.contains(part))
            throw DeviceError("an instruction reaches outside its window");
        return part.begin - bytes.begin;
    }

    // These move a portion between the window and packed memory, and throw unless the window contains it. The first two
    // are for a window in host memory. `event` may be null, and gets the last command's.
    void gather(const Portion& portion, std::byte* to) const;
    void scatter(const Portion& portion, const std::byte* from) const;
    void enqueueRead(const cl::CommandQueue& queue, const Portion& portion, std::byte* to, bool blocking,
                     cl::Event* event) const;
    void enqueueWrite(const cl::CommandQueue& queue, const Portion& portion, const std::byte* from, bool blocking,
                      cl::Event* event) const;

    /// A buffer or sub-buffer for exactly `part`. An empty `part` means the whole window.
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
