#pragma once

#include <jcl/icd/Presentation.h>
#include <jcl/protocol/Signature.h>

#include <memory>
#include <vector>

namespace jcl::icd {

// What the members of the virtual device have in common. Each list has at least one.

/// `members` are as they would be presented. If it is `named`, it passes for the first, and otherwise for none.
Answers commonAnswers(const std::vector<Answers>& members, bool named);

/// The limits in it are those of the common answers.
protocol::DeviceInfo commonInfo(const std::vector<protocol::DeviceInfo>& members);

protocol::Properties commonImageFormats(const std::vector<protocol::Properties>& members);

/// The first's kernels, with limits that hold on each member that has them.
using Signatures = std::vector<std::shared_ptr<const protocol::Signature>>;
Signatures commonSignatures(const std::vector<Signatures>& members);

} // namespace jcl::icd
