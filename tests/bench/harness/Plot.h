#pragma once

#include <string>
#include <vector>

namespace jcl::benchmarks {

/// Seconds over counts, both on logarithmic axes.
struct Panel {
    struct Curve {
        std::string name;
        std::vector<double> seconds = {}; ///< One for each count.
    };

    std::string title;
    std::vector<Curve> curves;
};

/// The panels side by side, as SVG. `counts` ascend by equal factors.
std::string plotOf(const std::vector<Panel>& panels, const std::vector<std::size_t>& counts, const std::string& axis);

} // namespace jcl::benchmarks
