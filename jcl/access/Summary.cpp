#include <jcl/access/Summary.h>

#include <jcl/protocol/Encoding.h>

namespace jcl::access {
namespace {

constexpr std::string_view summaryMagic = "jcl-summary-1\n";

} // namespace

std::string encoded(const Summary& summary) {
    return protocol::sealedValue(summaryMagic, summary);
}

std::optional<Summary> decoded(std::string_view bytes) {
    return protocol::unsealedValue<Summary>(summaryMagic, bytes);
}

} // namespace jcl::access
