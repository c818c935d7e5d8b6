#pragma once

#include <jcl/access/Collisions.h>

namespace jcl::access {

/// How a launch touches one buffer, through all the arguments that name it.
struct Usage {
    protocol::AccessMode mode = protocol::AccessMode::In;
    protocol::AccessPattern pattern; ///< `Whole` if all parts need the same, or it keeps the launch unsplit.
};

Usage usageOf(const std::vector<PathFootprint>& footprints, std::vector<Band> strays, const protocol::NdRange& range,
              const Describer& describe);

} // namespace jcl::access
