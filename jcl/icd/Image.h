#pragma once

#include <jcl/icd/CommandTransfers.h>
#include <jcl/icd/Device.h>
#include <jcl/protocol/Imaging.h>

namespace jcl::icd {

class Memory;

/// The shape and format of an image. Its pixels lie in the storage with no gaps; a layer of a 1-D array is a row.
struct Image {
    protocol::ImageShape shape;
    std::size_t pixelBytes = 0;
    Box::Pitches hostPitches{}; ///< The application's pitches with CL_MEM_USE_HOST_PTR; otherwise packed.

    [[nodiscard]] cl_image_format format() const {
        return {static_cast<cl_uint>(shape.channelOrder), static_cast<cl_uint>(shape.channelType)};
    }
    /// All its rows, from byte 0 on.
    [[nodiscard]] Rect rows() const {
        return Rect{{shape.size[0] * pixelBytes, shape.size[1], shape.size[2]}}.packedAt(0);
    }
    /// Whether OpenCL gives it a slice pitch.
    [[nodiscard]] bool hasSlices() const;

    /// The pitches that the application means by `row` and `slice`, for that size. Fails with `code` if too small.
    [[nodiscard]] Box::Pitches pitchesFor(const std::array<std::uint64_t, 3>& size, std::size_t row, std::size_t slice,
                                          cl_int code) const;
    /// The slice pitch to report to the application: the inverse of `pitchesFor`.
    [[nodiscard]] std::size_t toldSlicePitch(const Box::Pitches& pitches) const;

    /// The error code if an open device cannot hold the image; otherwise CL_SUCCESS.
    [[nodiscard]] cl_int obstacleOn(const Device& device) const;
};

/// A region of an image, in its storage. Fails if the region is empty, or reaches outside the image.
Rect rowsOf(const Memory& image, const std::size_t* origin, const std::size_t* region);

} // namespace jcl::icd
