#include <jcl/api/Internals.h>
#include <jcl/protocol/Encoding.h>

namespace jcl {

Program detail::makeProgram(source::SourceFiles sources, std::shared_ptr<const access::Analysis> analysis) {
    const std::uint64_t hash = protocol::checksumOf(protocol::wireOf(sources));
    return Internals::make<Program>({std::move(sources), hash, std::move(analysis)});
}

Program Program::fromFile(const std::string& path, const std::string& options) {
    return detail::makeProgram(source::collectFiles(source::readSource(path), path, options));
}

Program Program::fromSource(std::string_view source, const std::string& options) {
    return detail::makeProgram(source::collectFiles(std::string(source), "<source>", options));
}

Kernel Program::kernel(const std::string& name) const {
    return {*this, name};
}

const std::string& Program::name() const {
    return detail::Internals::state(*this).sources.name;
}

} // namespace jcl
