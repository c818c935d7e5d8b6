#include <jcl/offload/LoopMappings.h>

#include <jcl/Error.h>

#include <fmt/core.h>

#include <algorithm>

namespace jcl::offload {
namespace {

AnyBuffer copyOf(std::span<const std::byte> bytes) {
    AnyBuffer buffer(ElementType::of<std::uint8_t>(), bytes.size());
    if (!bytes.empty())
        buffer.writeBytes(bytes);
    return buffer;
}

} // namespace

LoopMappings::LoopMappings(Mappings& earlier, std::span<const Item> items, std::span<const Section> sections)
    : _earlier(earlier), _items(items), _sections(sections), _pointees(items.size()) {
    findOwn();
    for (std::size_t i = 0; i < items.size(); ++i) {
        _pointees[i] = items[i].role == Item::Role::Pointer ? mappingOf(i) : nullptr;
        if (_pointees[i] != nullptr && items[i].written)
            _pointees[i]->changed = true;
    }
}

/// Bytes that overlap become one mapping.
void LoopMappings::findOwn() {
    for (std::size_t i = 0; i < _items.size(); ++i) {
        const Item& item = _items[i];
        if (!_sections[i].bytes().empty() &&
            ((item.role == Item::Role::Map && _earlier.holding(item, _sections[i]) == nullptr) ||
             (item.role == Item::Role::Pointer && _earlier.pointedInto(item, _sections[i]) == nullptr)))
            _unmapped.push_back(i);
    }
    std::ranges::sort(_unmapped, {}, [this](std::size_t i) { return _sections[i].begin; });
    for (const std::size_t i : _unmapped) {
        if (_own.empty() || !_sections[i].overlaps(_own.back().bytes))
            _own.push_back({_sections[i].bytes(), {}});
        std::span<std::byte>& bytes = _own.back().bytes;
        bytes = {bytes.data(), std::max(bytes.data() + bytes.size(), _sections[i].end)};
    }
}

/// Null for a null pointer, and for an empty section.
Mapping* LoopMappings::mappingOf(std::size_t index) {
    const Item& item = _items[index];
    const auto clause = std::ranges::find_if(
        _items, [&](const Item& other) { return other.role == Item::Role::Map && other.name == item.name; });
    const bool hasSection = clause != _items.end();
    const Section& section = _sections[hasSection ? clause - _items.begin() : index];
    if (Mapping* mapping = hasSection && !section.bytes().empty() ? _earlier.holding(item, section)
                                                                  : _earlier.pointedInto(item, section))
        return mapping;
    const auto own = std::ranges::find_if(_own, [&](const Mapping& one) {
        return Section{section.base, section.begin, section.begin + 1}.overlaps(one.bytes);
    });
    if (own == _own.end() && !hasSection && section.base != nullptr)
        throw ArgumentError(fmt::format("'{0}' points to memory that is not mapped; add map({0}[0:COUNT])", item.name));
    return own != _own.end() ? &*own : nullptr;
}

/// Whether the item is copied back to the host. Bytes that no map clause covers always are.
bool LoopMappings::comesBack(std::size_t index) const {
    if (_items[index].role == Item::Role::Map)
        return _items[index].comesBack();
    bool named = false;
    for (std::size_t i = 0; i < _items.size(); ++i) {
        const Section& map = _sections[i];
        if (_items[i].role != Item::Role::Map || map.begin > _sections[index].begin || map.end < _sections[index].end)
            continue;
        if (_items[i].comesBack())
            return true;
        named = true;
    }
    return !named;
}

bool LoopMappings::needsCopy(const Mapping& own) const {
    return own.changed && std::ranges::any_of(_unmapped, [&](std::size_t i) {
               return _sections[i].overlaps(own.bytes) && !comesBack(i);
           });
}

std::pair<AnyBuffer, std::int64_t> LoopMappings::bufferOf(std::size_t index) {
    if (_items[index].role == Item::Role::Copy)
        return {copyOf(_sections[index].bytes()), 0};
    Mapping* mapping = _pointees[index];
    if (mapping == nullptr)
        return {copyOf({}), 0};
    if (mapping->buffer == AnyBuffer())
        mapping->buffer = needsCopy(*mapping) ? copyOf(mapping->bytes)
                                              : AnyBuffer::borrowBytes(ElementType::of<std::uint8_t>(), mapping->bytes);
    return {mapping->buffer, _sections[index].base - mapping->bytes.data()};
}

void LoopMappings::bringBack() const {
    for (const Mapping& own : _own) {
        if (needsCopy(own)) {
            for (const std::size_t i : _unmapped) {
                if (_sections[i].overlaps(own.bytes) && comesBack(i))
                    own.buffer.readBytes(_sections[i].bytes(), own.offsetOf(_sections[i]));
            }
        } else if (own.buffer != AnyBuffer()) {
            own.buffer.sync();
        }
    }
}

void LoopMappings::change(std::size_t index, const std::function<void(std::span<std::byte>)>& action) {
    const Section& section = _sections[index];
    if (Mapping* mapping = _earlier.holding(_items[index], section)) {
        std::vector<std::byte> held(section.bytes().size());
        mapping->buffer.readBytes(held, mapping->offsetOf(section));
        action(held);
        mapping->buffer.writeBytes(held, mapping->offsetOf(section));
        mapping->changed = true;
    } else if (comesBack(index)) {
        action(section.bytes());
    }
}

} // namespace jcl::offload
