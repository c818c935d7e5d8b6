#include <jcl/access/Summary.h>

#include <jcl/protocol/Encoding.h>

namespace jcl::access {
namespace {

constexpr std::string_view summaryMagic = "jcl-summary-3\n";

// Formats 1 and 2 have no tables, and say nothing on which merging could rest. Format 1 also lacks `resultUses`.

struct EarlyAccess : Access {
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { serializeBeforeFormat3(archive); }
};

struct EarlyKernel : KernelSummary {
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        std::vector<EarlyAccess> early;
        archive & name & parameters & nodes & loops & early & whyUnknown;
        accesses.assign(early.begin(), early.end());
    }
};

template <int format> struct EarlySummary : Summary {
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        std::vector<EarlyKernel> early;
        archive & early & whyUnknown;
        if (format == 2)
            archive & resultUses;
        kernels.assign(early.begin(), early.end());
    }
};

} // namespace

std::string encoded(const Summary& summary) {
    return protocol::sealedValue(summaryMagic, summary);
}

std::optional<Summary> decoded(std::string_view bytes) {
    if (auto first = protocol::unsealedValue<EarlySummary<1>>("jcl-summary-1\n", bytes))
        return first;
    if (auto second = protocol::unsealedValue<EarlySummary<2>>("jcl-summary-2\n", bytes))
        return second;
    return protocol::unsealedValue<Summary>(summaryMagic, bytes);
}

} // namespace jcl::access
