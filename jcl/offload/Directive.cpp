#include <jcl/offload/Directive.h>

#include <jcl/protocol/Encoding.h>

namespace jcl::offload {
namespace {

constexpr std::string_view directiveMagic = "jcl-directive-1\n";

} // namespace

std::string encoded(const Directive& directive) {
    return protocol::sealedValue(directiveMagic, directive);
}

std::optional<Directive> directiveIn(std::string_view bytes) {
    return protocol::unsealedValue<Directive>(directiveMagic, bytes);
}

} // namespace jcl::offload
