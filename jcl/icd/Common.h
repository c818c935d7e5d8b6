#pragma once

#include <jcl/icd/Presentation.h>
#include <jcl/protocol/Signature.h>

#include <memory>
#include <vector>

namespace jcl::icd {

// What the members of the virtual device have in common. Each list must have at least one member.

/// `members` come from `presented`. With `named`, the device takes the first member's name and vendor, else JCL's.
Answers commonAnswers(const std::vector<Answers>& members, bool named);

/// Its limits match those of `commonAnswers`.
protocol::DeviceInfo commonInfo(const std::vector<protocol::DeviceInfo>& members);

protocol::Properties commonImageFormats(const std::vector<protocol::Properties>& members);

using Signatures = std::vector<std::shared_ptr<const protocol::Signature>>;

/// One member's kernels, with work-groups no larger than the virtual device's.
Signatures withinLimits(const Signatures& kernels, const protocol::DeviceInfo& common);

} // namespace jcl::icd
