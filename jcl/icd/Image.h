#pragma once

#include <jcl/icd/Device.h>
#include <jcl/icd/Transfers.h>
#include <jcl/protocol/Imaging.h>

namespace jcl::icd {

class Memory;

/// What makes a memory object an image. Its pixels lie in the storage with no gaps; a layer of a 1-D array is a row.
struct Image {
    protocol::ImageShape shape;
    std::size_t pixelBytes = 0;
    Box::Pitches hostPitches{}; ///< Of the application's memory, where it uses that; otherwise its own.

    [[nodiscard]] cl_image_format format() const {
        return {static_cast<cl_uint>(shape.channelOrder), static_cast<cl_uint>(shape.channelType)};
    }
    /// All its rows, from byte 0 on.
    [[nodiscard]] Rows rows() const {
        return Rows{{shape.size[0] * pixelBytes, shape.size[1], shape.size[2]}}.packedAt(0);
    }
    /// Whether OpenCL gives it a slice pitch.
    [[nodiscard]] bool hasSlices() const;

    /// The pitches that the application means for rows of that size. Refuses with `code` those that are too small.
    [[nodiscard]] Box::Pitches pitchesFor(const std::array<std::uint64_t, 3>& size, std::size_t row, std::size_t slice,
                                          cl_int code) const;
    /// The reverse.
    [[nodiscard]] std::size_t toldSlicePitch(const Box::Pitches& pitches) const;

    /// The error code if an open device cannot hold it.
    [[nodiscard]] cl_int obstacleOn(const Device& device) const;
};

/// A region of an image, in its storage. Refuses one that is empty, or reaches outside.
Rows rowsOf(const Memory& image, const std::size_t* origin, const std::size_t* region);

} // namespace jcl::icd
