#pragma once

#include <jcl/executor/Driver.h>
#include <jcl/protocol/Properties.h>

namespace jcl::executor {

// The vendor's answers that JCL's OpenCL driver passes on. None is a handle or a pointer.

/// To the queries of its OpenCL version, and of the extensions that it lists.
protocol::Properties propertiesOf(const cl::Device& device);
protocol::Properties propertiesOf(const cl::Kernel& kernel, const cl::Device& device);
protocol::Properties propertiesOf(const cl::Kernel& kernel, cl_uint parameter);
/// By `Properties::formatQuery`.
protocol::Properties imageFormatsOf(const Driver& driver);

} // namespace jcl::executor
