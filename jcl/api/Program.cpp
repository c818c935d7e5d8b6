#include <jcl/api/Access.h>
#include <jcl/api/ProgramState.h>
#include <jcl/source/Traits.h>

#include <xxhash.h>

namespace jcl {

Program detail::makeProgram(std::string name, source::Expanded expanded) {
    const protocol::ProgramId id{XXH3_64bits_withSeed(expanded.text.data(), expanded.text.size(),
                                                      XXH3_64bits(expanded.options.data(), expanded.options.size()))};
    const protocol::SourceTraits traits = source::traitsOf(expanded.text, expanded.options);
    auto text = std::make_shared<const protocol::ProgramSource>(
        protocol::ProgramSource{id, std::move(expanded.text), std::move(expanded.options), traits});
    return Access::make<Program>({std::move(name), std::move(text), std::move(expanded.lines)});
}

Program Program::fromFile(const std::string& path, const std::string& options) {
    return detail::makeProgram(path, source::expandIncludes(source::readSource(path), path, options));
}

Program Program::fromSource(std::string_view source, const std::string& options) {
    const std::string name = "<source>";
    return detail::makeProgram(name, source::expandIncludes(std::string(source), name, options));
}

Kernel Program::kernel(const std::string& name) const {
    return {*this, name};
}

const std::string& Program::name() const {
    return detail::Access::state(*this).name;
}

} // namespace jcl
