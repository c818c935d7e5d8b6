#pragma once

#include <jcl/access/PathFootprint.h>

namespace jcl::access {

/// Describes an access by its line and its parameter: "k.cl:12 writes 'out'".
using Describer = std::function<std::string(const Access&)>;

/// Decides how the parts of a launch can share a buffer that they write, and sets the `merging`, `whyMerged` and
/// `obstacle` of its reach. A list is not recognized here, since that takes its counter too.
void decideSharing(const std::vector<PathFootprint>& footprints, const protocol::NdRange& range,
                   const Describer& describe, protocol::Reach& reach);

} // namespace jcl::access
