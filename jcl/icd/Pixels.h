#pragma once

#include <CL/cl.h>

#include <string>

namespace jcl::icd {

/// 0 if the order and the type do not go together, or one of them is a vendor's own.
std::size_t pixelBytesOf(const cl_image_format& format);

/// The bytes of a pixel in that colour, which is four floats or integers, as clEnqueueFillImage takes them.
std::string pixelOf(const cl_image_format& format, const void* colour);

} // namespace jcl::icd
