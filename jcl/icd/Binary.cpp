#include <jcl/icd/Binary.h>

#include <jcl/source/Traits.h>

namespace jcl::icd {

Source finished(protocol::ProgramSource source) {
    source.id = protocol::idOf(source);
    source.traits = source::traitsOf(source);
    return std::make_shared<const protocol::ProgramSource>(std::move(source));
}

Source sourceIn(std::string_view binary) {
    auto source = protocol::programIn(binary);
    return source && source->asWritten() ? finished(std::move(*source)) : nullptr;
}

} // namespace jcl::icd
