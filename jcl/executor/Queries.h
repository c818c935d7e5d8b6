#pragma once

#include <jcl/executor/Driver.h>
#include <jcl/protocol/Properties.h>

namespace jcl::executor {

// The vendor's answers to clGet*Info, which JCL's OpenCL driver passes on. No answer is a handle or a pointer.

/// Answers the queries of the device's OpenCL version, and of the extensions that the device lists.
protocol::Properties propertiesOf(const cl::Device& device);
protocol::Properties propertiesOf(const cl::Kernel& kernel, const cl::Device& device);
protocol::Properties propertiesOf(const cl::Kernel& kernel, cl_uint parameter);
/// Keyed by `Properties::formatQuery`.
protocol::Properties imageFormatsOf(const Driver& driver);

} // namespace jcl::executor
