#pragma once

#include <jcl/protocol/Bytes.h>
#include <jcl/protocol/Seal.h>
#include <jcl/protocol/WireArchive.h>

namespace jcl::protocol {

/// Encodes the value as it is sent on the wire.
template <class T> std::string wireOf(const T& value) {
    std::vector<std::byte> bytes;
    WireWriter writer(bytes);
    writer & value;
    return packed(bytes);
}

/// Throws WireError.
template <class T> T fromWire(std::string_view bytes) {
    T value;
    WireReader reader(std::as_bytes(std::span(bytes)));
    reader & value;
    reader.finish();
    return value;
}

/// Encodes the value for storage, behind a magic and a checksum.
template <class T> std::string sealedValue(std::string_view magic, const T& value) {
    return sealed(magic, wireOf(value));
}

/// None if the bytes have another magic or are damaged.
template <class T> std::optional<T> unsealedValue(std::string_view magic, std::string_view bytes) {
    const auto contents = unsealed(magic, bytes);
    if (!contents)
        return std::nullopt;
    try {
        return fromWire<T>(*contents);
    } catch (const WireError&) {
        return std::nullopt;
    }
}

} // namespace jcl::protocol
