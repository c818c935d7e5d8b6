#include <transport/Ring.h>

#include <transport/Error.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace jcl::transport {
namespace {

constexpr std::size_t wordBytes = sizeof(std::uint64_t);

std::size_t roomFor(std::size_t bytes) {
    return wordBytes + ((bytes + wordBytes - 1) / wordBytes * wordBytes);
}

bool takeFlag(std::atomic<std::uint32_t>& flag) {
    return flag != 0 && flag.exchange(0) != 0;
}

} // namespace

/// Writes as many records as fit, and returns whether they were all.
bool RingWriter::write(Bytes& rest, bool isLast) {
    do {
        const Bytes piece = rest.first(std::min(rest.size(), _ring.recordBytes()));
        const auto fits = [&] { return _written - _read <= _ring.capacity - roomFor(piece.size()); };
        if (!fits())
            _read = _ring.header->read;
        if (!fits())
            return false;
        rest = rest.subspan(piece.size());
        const std::uint64_t ends = Ring::endsPart | (isLast ? Ring::endsMessage : 0);
        const std::uint64_t word = piece.size() | (rest.empty() ? ends : 0);
        std::byte* record = _ring.data + (_written % _ring.capacity);
        std::memcpy(record, &word, wordBytes);
        if (!piece.empty())
            std::memcpy(record + wordBytes, piece.data(), piece.size());
        _written += roomFor(piece.size());
    } while (!rest.empty());
    return true;
}

void RingWriter::add(const Frame& part, bool isLast) {
    Bytes rest = part.bytes;
    if (_waiting.empty() && write(rest, isLast))
        return;
    if (part.owner)
        return _waiting.push_back({{rest, part.owner}, isLast});
    const auto copy = std::make_shared<std::vector<std::byte>>(rest.begin(), rest.end());
    _waiting.push_back({{*copy, copy}, isLast});
}

bool RingWriter::writeWaiting(Owners& released) {
    for (; !_waiting.empty() && write(_waiting.front().rest.bytes, _waiting.front().isLast); _waiting.pop_front())
        released.push_back(std::move(_waiting.front().rest.owner));
    return _waiting.empty();
}

bool RingWriter::flush(Owners& released) {
    if (!writeWaiting(released)) {
        _ring.header->writerSleeps = 1;
        writeWaiting(released); // the reader may have made room before it saw the flag
    }
    if (std::exchange(_shown, _written) == _written) // else two ends that sleep would wake each other for ever
        return false;
    _ring.header->written = _written;
    return takeFlag(_ring.header->readerSleeps);
}

std::span<const Bytes> RingReader::next() {
    constexpr std::size_t mostParts = 8;
    if (!_parts.empty()) {
        _parts.clear();
        _ends.clear();
        _copied.clear();
        if (_copied.capacity() > _ring.capacity)
            _copied.shrink_to_fit();
    }
    for (const std::uint64_t written = _ring.header->written; _read != written;) {
        const std::byte* record = _ring.data + (_read % _ring.capacity);
        std::uint64_t word = 0;
        std::memcpy(&word, record, wordBytes);
        const std::uint64_t size = word & ~(Ring::endsPart | Ring::endsMessage);
        if (written - _read > _ring.capacity || size > _ring.recordBytes() || roomFor(size) > written - _read ||
            size > _mostBytes - _copied.size() || _ends.size() >= mostParts)
            throw Error("a ring in shared memory is damaged");
        _read += roomFor(size);

        const Bytes bytes(record + wordBytes, size);
        const bool isLast = (word & Ring::endsMessage) != 0;
        const bool staysInRing = isLast && !_ends.empty() && _ends.back() == _copied.size();
        if (!staysInRing) {
            _copied.insert(_copied.end(), bytes.begin(), bytes.end());
            if (isLast || (word & Ring::endsPart) != 0)
                _ends.push_back(_copied.size());
        }
        if (!isLast)
            continue;
        std::size_t begin = 0;
        for (const std::size_t end : _ends) {
            _parts.push_back(Bytes(_copied).subspan(begin, end - begin));
            begin = end;
        }
        if (staysInRing)
            _parts.push_back(bytes);
        break;
    }
    return _parts;
}

bool RingReader::release() {
    _ring.header->read = _read;
    return takeFlag(_ring.header->writerSleeps);
}

} // namespace jcl::transport
