#pragma once

#include <jcl/Program.h>
#include <jcl/offload/Mappings.h>

#include <map>

namespace jcl::access {
class Analysis;
}

namespace jcl::protocol {
struct KernelCall;
}

namespace jcl::offload {

/// A loop's programs, specialized for small values of its fixable items. A value that keeps changing stays a parameter.
class Variants {
public:
    /// The directive must outlive this object.
    explicit Variants(const Directive& directive);

    /// `numbers` has one for each item.
    const Program& programFor(std::span<const Section> sections, std::span<const std::uint64_t> numbers);

private:
    [[nodiscard]] protocol::KernelCall sampleCall(std::span<const Section> sections) const;
    [[nodiscard]] bool isShort(std::span<const Section> sections) const;

    const Directive& _directive;
    std::shared_ptr<const access::Analysis> _analysis;
    std::vector<std::set<std::uint64_t>> _seen; // the values that each item has had
    std::map<std::string, Program> _programs;   // by their options
};

} // namespace jcl::offload
