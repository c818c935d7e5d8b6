#pragma once

#include <jcl/access/Touches.h>

namespace jcl::access {

/// How a launch touches one buffer, through all the arguments that name it.
struct Usage {
    protocol::AccessMode mode = protocol::AccessMode::In;
    protocol::AccessPattern pattern; ///< `Whole` if all parts need the same, or it keeps the launch unsplit.
};

/// Says where an access stands, and of which parameter it is: "k.cl:12 writes 'out'".
using Describer = std::function<std::string(const Access&)>;

Usage usageOf(const std::vector<Touch>& touches, std::vector<Band> strays, const protocol::NdRange& range,
              const Describer& describe);

} // namespace jcl::access
