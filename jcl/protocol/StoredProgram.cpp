#include <jcl/protocol/StoredProgram.h>

#include <jcl/protocol/Encoding.h>

namespace jcl::protocol {
namespace {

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
    WireWriter writer(bytes);
    transferFields(writer, source);
    return packed(bytes);
}

} // namespace

ProgramId idOf(const ProgramSource& source) {
    return {checksumOf(contentsOf(source))};
}

std::string binaryOf(const ProgramSource& source) {
    return sealed(binaryMagic, contentsOf(source));
}

std::optional<ProgramSource> programIn(std::string_view binary) {
    const auto contents = binary.size() <= 2 * ProgramSource::maxBytes ? unsealed(binaryMagic, binary) : std::nullopt;
    if (!contents)
        return std::nullopt;
    try {
        ProgramSource source;
        WireReader reader(std::as_bytes(std::span(*contents)));
        transferFields(reader, source);
        reader.finish();
        return source.textBytes() <= ProgramSource::maxBytes ? std::optional(std::move(source)) : std::nullopt;
    } catch (const WireError&) {
        return std::nullopt;
    }
}

} // namespace jcl::protocol
