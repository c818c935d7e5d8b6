#include <jcl/data/SealedFile.h>

#include <jcl/protocol/Bytes.h>
#include <jcl/protocol/Seal.h>

#include <fmt/core.h>
#include <xxhash.h>

namespace jcl::data {

bool SealedFormat::begins(const InputFile& file) const {
    const std::string_view family = magic.substr(0, magic.rfind('-') + 1);
    return file.size() >= family.size() && file.text(0, family.size()) == family;
}

SealedWriter::SealedWriter(const std::string& path, const SealedFormat& format)
    : _file(path), _checksumAt(format.magic.size()), _checksum(XXH3_createState(), XXH3_freeState) {
    XXH3_64bits_reset(_checksum.get());
    const std::string start = protocol::sealed(format.magic, "");
    _file.append(std::as_bytes(std::span(start)));
}

void SealedWriter::number(std::uint64_t value) {
    bytes(std::as_bytes(std::span(&value, 1)));
}

void SealedWriter::bytes(std::span<const std::byte> bytes) {
    XXH3_64bits_update(_checksum.get(), bytes.data(), bytes.size());
    _file.append(bytes);
}

void SealedWriter::text(std::string_view text) {
    number(text.size());
    bytes(std::as_bytes(std::span(text)));
}

void SealedWriter::commit() {
    const std::uint64_t checksum = XXH3_64bits_digest(_checksum.get());
    _file.overwrite(_checksumAt, std::as_bytes(std::span(&checksum, 1)));
    _file.flush();
    _file.commit();
}

SealedReader::SealedReader(const std::string& path, const SealedFormat& format) : _file(path) {
    if (!format.begins(_file))
        _file.fail(fmt::format("is no {} of JCL's", format.name));
    if (_file.text(0, format.magic.size()) != format.magic)
        _file.fail(fmt::format("is a {} of a newer JCL, or is damaged", format.name));
    _memory = _file.map(0, _file.size());
    const auto contents =
        protocol::unsealed(format.magic, {reinterpret_cast<const char*>(_memory.get()), _file.size()});
    if (!contents)
        _file.fail("is damaged or truncated: its checksum is wrong");
    else
        _rest = std::as_bytes(std::span(*contents));
}

std::uint64_t SealedReader::number() {
    const std::span word = bytes(sizeof(std::uint64_t));
    return protocol::unpacked<std::uint64_t>({reinterpret_cast<const char*>(word.data()), word.size()});
}

std::span<const std::byte> SealedReader::bytes(std::uint64_t count) {
    if (count > _rest.size())
        _file.fail("is damaged: it ends too early");
    const std::span taken = _rest.first(count);
    _rest = _rest.subspan(count);
    return taken;
}

std::string SealedReader::text() {
    const std::span letters = bytes(number());
    return {reinterpret_cast<const char*>(letters.data()), letters.size()};
}

void SealedReader::finish() const {
    if (!_rest.empty())
        _file.fail("is damaged: it goes on after its end");
}

} // namespace jcl::data
