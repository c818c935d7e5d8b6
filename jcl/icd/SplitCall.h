#pragma once

#include <jcl/access/Inference.h>
#include <jcl/icd/Device.h>

// What keeps one of the driver's calls whole, and what it needs in order to split.

namespace jcl::icd {

/// Why the call's device, range or settings rule out a split, whatever its kernel does. Empty if they do not.
std::string_view generalObstacle(const protocol::KernelCall& call, const Device& device);

/// Gives a call with no work-group one that every member can run.
void fixGroup(const std::shared_ptr<protocol::KernelCall>& call, const Device& device);

/// Narrows each of the call's buffers to the bytes that it accesses.
void declareAll(const access::Inference& inference, protocol::KernelCall& call);

/// Like `declareAll`, and returns why the buffers keep the call whole. Empty if they do not.
std::string declareForSplitting(const access::Inference& inference, protocol::KernelCall& call);

} // namespace jcl::icd
