#pragma once

#include <jcl/protocol/Wire.h>

#include <boost/serialization/serialization.hpp>

#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <map>
#include <memory>
#include <string>
#include <variant>

// Archives for the objects' own `serialize` functions. Boost's binary archives trust every length, enum and bool that
// they read, and differ between versions. WireReader checks each value against its range and the bytes left.

namespace jcl::protocol {

/// Encodes values into bytes.
class WireWriter {
public:
    explicit WireWriter(std::vector<std::byte>& bytes) : _bytes(bytes) {}

    template <class T> WireWriter& operator&(const T& value) {
        ++_depth;
        put(value);
        if (--_depth == 0)
            flush();
        return *this;
    }

    template <class Enum> void enumeration(Enum value, Enum /*last*/) { *this& static_cast<std::uint64_t>(value); }

private:
    template <class T> void put(const T& value) {
        if constexpr (std::is_same_v<T, double>) {
            put(std::bit_cast<std::uint64_t>(value));
        } else if constexpr (std::is_unsigned_v<T>) {
            std::uint64_t rest = value; // seven bits a byte, low ones first
            if (_used + 10 > _recent.size())
                flush();
            std::size_t used = _used;
            for (; rest >= 0x80; rest >>= 7)
                _recent[used++] = static_cast<std::byte>(rest | 0x80);
            _recent[used] = static_cast<std::byte>(rest);
            _used = used + 1;
        } else {
            boost::serialization::serialize_adl(*this, const_cast<T&>(value), 0);
        }
    }
    void flush() {
        _bytes.insert(_bytes.end(), _recent.data(), _recent.data() + _used);
        _used = 0;
    }
    void put(const std::string& text) {
        put(text.size());
        if (text.empty())
            return;
        flush();
        const auto bytes = std::as_bytes(std::span(text));
        _bytes.insert(_bytes.end(), bytes.begin(), bytes.end());
    }
    template <class T, std::size_t Count> void put(const std::array<T, Count>& values) {
        for (const T& value : values)
            put(value);
    }
    template <class T, class Allocator> void put(const std::vector<T, Allocator>& values) {
        put(values.size());
        for (const T& value : values)
            put(value);
    }
    template <class Key, class T> void put(const std::map<Key, T>& entries) {
        put(entries.size());
        for (const auto& [key, value] : entries) {
            put(key);
            put(value);
        }
    }
    template <class T> void put(const std::shared_ptr<const T>& pointer) { put(*pointer); }
    template <class... Ts> void put(const std::variant<Ts...>& variant) {
        put(variant.index());
        std::visit([this](const auto& value) { this->put(value); }, variant);
    }

    std::vector<std::byte>& _bytes;
    std::array<std::byte, 256> _recent{}; // appending byte by byte would take most of the time
    std::size_t _used = 0;
    std::size_t _depth = 0;
};

/// Decodes values from bytes that need not be trusted. Throws WireError.
class WireReader {
public:
    explicit WireReader(std::span<const std::byte> bytes) : _left(bytes) {}

    template <class T> WireReader& operator&(T& value) {
        get(value);
        return *this;
    }

    template <class Enum> void enumeration(Enum& value, Enum last) {
        value = static_cast<Enum>(number(static_cast<std::uint64_t>(last)));
    }

    /// Throws if bytes are left over.
    void finish() const {
        if (!_left.empty())
            throw WireError("a message goes on past its end");
    }

private:
    std::span<const std::byte> take(std::uint64_t size) {
        if (size > _left.size())
            throw WireError("a message ends too early");
        const auto taken = _left.first(size);
        _left = _left.subspan(size);
        return taken;
    }
    std::uint64_t number(std::uint64_t most) {
        if (_left.empty() || static_cast<std::uint64_t>(_left.front()) > std::min<std::uint64_t>(most, 0x7F))
            return longNumber(most);
        return static_cast<std::uint64_t>(take(1).front());
    }
    std::uint64_t longNumber(std::uint64_t most) {
        std::uint64_t value = 0;
        for (unsigned shift = 0; shift < 64; shift += 7) {
            const auto byte = static_cast<std::uint64_t>(take(1).front());
            if (byte > UINT64_MAX >> shift)
                break;
            value |= (byte & 0x7F) << shift;
            if (byte < 0x80 && value <= most)
                return value;
            if (byte < 0x80)
                break;
        }
        throw WireError("a number in a message is out of range");
    }

    template <class T> void get(T& value) {
        if constexpr (std::is_same_v<T, double>)
            value = std::bit_cast<double>(number(UINT64_MAX));
        else if constexpr (std::is_unsigned_v<T>)
            value = static_cast<T>(number(std::numeric_limits<T>::max()));
        else
            boost::serialization::serialize_adl(*this, value, 0);
    }
    void get(std::string& text) {
        const auto bytes = take(number(UINT64_MAX));
        if (!bytes.empty() || !text.empty())
            text.assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    }
    template <class T, std::size_t Count> void get(std::array<T, Count>& values) {
        for (T& value : values)
            get(value);
    }
    template <class T, class Allocator> void get(std::vector<T, Allocator>& values) {
        const std::uint64_t count = number(_left.size());
        values.clear();
        values.reserve(std::min<std::uint64_t>(count, 256)); // the rest grows only as elements prove to be there
        while (values.size() < count)
            get(values.emplace_back());
    }
    template <class Key, class T> void get(std::map<Key, T>& entries) {
        entries.clear();
        for (std::uint64_t left = number(_left.size()); left > 0; --left) {
            Key key;
            get(key);
            get(entries[std::move(key)]);
        }
    }
    template <class T> void get(std::shared_ptr<const T>& pointer) {
        auto value = std::make_shared<T>();
        get(*value);
        pointer = std::move(value);
    }
    template <class... Ts> void get(std::variant<Ts...>& variant) {
        const std::uint64_t index = number(sizeof...(Ts) - 1);
        std::uint64_t place = 0;
        ((place++ == index ? get(variant.template emplace<Ts>()) : void()), ...);
    }

    std::span<const std::byte> _left;
};

} // namespace jcl::protocol
