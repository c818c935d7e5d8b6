#include <kernels/Embedded.h>

#include <map>

namespace jcl::kernels {

std::string_view source(std::string_view name) {
    static const auto& sources = *new std::map<std::string_view, std::string_view>{
#include <Sources.inc>
    };
    return sources.at(name);
}

} // namespace jcl::kernels
