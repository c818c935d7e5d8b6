#include <jcl/icd/Binary.h>

#include <jcl/protocol/Bytes.h>
#include <jcl/protocol/WireArchive.h>
#include <jcl/source/Traits.h>

#include <xxhash.h>

namespace jcl::icd {
namespace {

using protocol::ProgramSource;

constexpr std::string_view binaryMagic = "jcl-program-1\n";

/// Format 1. It has fields of its own, since those that travel may change.
template <class Archive, class Program> void transferFields(Archive& archive, Program& source) {
    archive.enumeration(source.form, ProgramSource::Form::Linked);
    std::uint64_t count = source.units.size();
    archive & source.text & source.options & count;
    for (std::size_t i = 0; i < count; ++i) {
        if constexpr (!std::is_const_v<Program>)
            source.units.emplace_back();
        archive & source.units[i].text & source.units[i].options;
    }
}

std::string contentsOf(const ProgramSource& source) {
    std::vector<std::byte> bytes;
    protocol::WireWriter writer(bytes);
    transferFields(writer, source);
    return protocol::packed(bytes);
}

std::uint64_t checksumOf(std::string_view contents) {
    return XXH3_64bits(contents.data(), contents.size());
}

} // namespace

Source finished(ProgramSource source) {
    source.id = {checksumOf(contentsOf(source))};
    source.traits = source::traitsOf(source);
    return std::make_shared<const ProgramSource>(std::move(source));
}

std::string binaryOf(const ProgramSource& source) {
    const std::string contents = contentsOf(source);
    return std::string(binaryMagic) + protocol::packed(checksumOf(contents)) + contents;
}

Source sourceIn(std::string_view binary) {
    constexpr std::size_t header = binaryMagic.size() + sizeof(std::uint64_t);
    if (binary.size() < header || binary.size() > 2 * ProgramSource::maxBytes || !binary.starts_with(binaryMagic) ||
        protocol::unpacked<std::uint64_t>(binary.substr(binaryMagic.size())) != checksumOf(binary.substr(header)))
        return nullptr;
    try {
        ProgramSource source;
        protocol::WireReader reader(std::as_bytes(std::span(binary.substr(header))));
        transferFields(reader, source);
        reader.finish();
        return source.asWritten() && source.textBytes() <= ProgramSource::maxBytes ? finished(std::move(source))
                                                                                   : nullptr;
    } catch (const protocol::WireError&) {
        return nullptr;
    }
}

} // namespace jcl::icd
