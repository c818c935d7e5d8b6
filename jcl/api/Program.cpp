#include <jcl/api/Access.h>
#include <jcl/api/ProgramState.h>
#include <jcl/protocol/StoredProgram.h>
#include <jcl/source/Steps.h>
#include <jcl/source/Traits.h>

namespace jcl {

namespace {

Program assemble(std::string name, source::Expanded expanded, protocol::SourceTraits traits, std::string written) {
    auto text = std::make_shared<protocol::ProgramSource>(
        protocol::ProgramSource{{}, std::move(expanded.text), std::move(expanded.options), traits});
    text->id = protocol::idOf(*text);
    return detail::Access::make<Program>({std::move(name), std::move(text), std::move(expanded.lines),
                                          std::move(written), std::make_shared<detail::Generated>()});
}

} // namespace

Program detail::makeProgram(std::string name, source::Expanded expanded) {
    const protocol::SourceTraits traits = source::traitsOf(expanded.text, expanded.options);
    std::string written;
    if (source::Steps::mayBeIn(expanded.text)) {
        written = expanded.text;
        expanded.text = source::Steps(written, expanded.options).withoutSteps();
    }
    return assemble(std::move(name), std::move(expanded), traits, std::move(written));
}

Program detail::makeProgram(std::string name, source::Expanded expanded, protocol::SourceTraits traits) {
    return assemble(std::move(name), std::move(expanded), traits, {});
}

source::Expanded detail::writtenOf(const Program& program) {
    const auto& state = Access::state(program);
    return {state.written.empty() ? state.source->text : state.written, state.source->options, state.lines};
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
