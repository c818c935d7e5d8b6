#include <jcl/api/Internals.h>
#include <jcl/protocol/Bytes.h>
#include <jcl/protocol/Encoding.h>

#include <algorithm>
#include <filesystem>

namespace jcl {

Program detail::makeProgram(source::SourceFiles sources, std::shared_ptr<const access::Analysis> analysis) {
    const std::uint64_t hash = protocol::checksumOf(protocol::wireOf(sources));
    return Internals::make<Program>({std::move(sources), hash, std::move(analysis)});
}

Program Program::fromFile(const std::string& path, const std::string& options) {
    return detail::makeProgram(source::collectFiles(source::readSource(path), path, options));
}

Program Program::fromFile(const std::string& path, const std::string& options, const std::string& folder) {
    return detail::makeProgram(source::collectFiles(source::readSource(path), path, options, {}, folder));
}

Program Program::fromSource(std::string_view source, const std::string& options) {
    return detail::makeProgram(source::collectFiles(std::string(source), "<source>", options));
}

Kernel Program::kernel(const std::string& name) const {
    return {*this, name};
}

std::uint64_t Program::fingerprint() const {
    const source::SourceFiles& sources = detail::Internals::state(*this).sources;
    std::vector<std::uint64_t> hashes{protocol::checksumOf(sources.text), protocol::checksumOf(sources.options)};
    for (const auto& [path, text] : sources.files)
        hashes.push_back(protocol::checksumOf(std::filesystem::path(path).filename().string() + '/' + text));
    std::sort(hashes.begin() + 2, hashes.end());
    return protocol::checksumOf(protocol::packed(hashes));
}

const std::string& Program::name() const {
    return detail::Internals::state(*this).sources.name;
}

} // namespace jcl
