#include <jcl/icd/Binary.h>

#include <jcl/protocol/Bytes.h>
#include <jcl/protocol/Seal.h>
#include <jcl/protocol/WireArchive.h>
#include <jcl/source/Traits.h>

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

} // namespace

Source finished(ProgramSource source) {
    source.id = {protocol::checksumOf(contentsOf(source))};
    source.traits = source::traitsOf(source);
    return std::make_shared<const ProgramSource>(std::move(source));
}

std::string binaryOf(const ProgramSource& source) {
    return protocol::sealed(binaryMagic, contentsOf(source));
}

Source sourceIn(std::string_view binary) {
    const auto contents =
        binary.size() <= 2 * ProgramSource::maxBytes ? protocol::unsealed(binaryMagic, binary) : std::nullopt;
    if (!contents)
        return nullptr;
    try {
        ProgramSource source;
        protocol::WireReader reader(std::as_bytes(std::span(*contents)));
        transferFields(reader, source);
        reader.finish();
        return source.asWritten() && source.textBytes() <= ProgramSource::maxBytes ? finished(std::move(source))
                                                                                   : nullptr;
    } catch (const protocol::WireError&) {
        return nullptr;
    }
}

} // namespace jcl::icd
