#pragma once

#include <jcl/Program.h>
#include <jcl/offload/Mappings.h>

#include <map>

namespace jcl::access {
class Analysis;
}

namespace jcl::offload {

/// A loop's program, built for the small numbers that bound its inner loops. A number that keeps changing is left open.
class Variants {
public:
    /// The directive must outlive this object.
    explicit Variants(const Directive& directive);

    const Program& programFor(std::span<const Place> places);

private:
    [[nodiscard]] bool isShort(std::span<const Place> places) const;

    const Directive& _directive;
    std::shared_ptr<const access::Analysis> _analysis;
    std::vector<std::set<std::uint64_t>> _seen; // of each item
    std::map<std::string, Program> _programs;   // by their options
};

} // namespace jcl::offload
