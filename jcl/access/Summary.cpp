#include <jcl/access/Summary.h>

#include <jcl/protocol/Encoding.h>

namespace jcl::access {
namespace {

constexpr std::string_view summaryMagic = "jcl-summary-2\n";

/// Format 1, which has no `resultUses`.
struct FirstSummary : Summary {
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & kernels & whyUnknown; }
};

} // namespace

std::string encoded(const Summary& summary) {
    return protocol::sealedValue(summaryMagic, summary);
}

std::optional<Summary> decoded(std::string_view bytes) {
    if (auto first = protocol::unsealedValue<FirstSummary>("jcl-summary-1\n", bytes))
        return Summary{std::move(first->kernels), std::move(first->whyUnknown)};
    return protocol::unsealedValue<Summary>(summaryMagic, bytes);
}

} // namespace jcl::access
