#include <jcl/offload/Mappings.h>

#include <jcl/Error.h>

#include <algorithm>
#include <cstring>

namespace jcl::offload {
namespace {

/// Writes only where the program's bytes differ, since they may be constants.
void readDifferences(const Mapping& mapping, const Section& section) {
    constexpr std::size_t blockBytes = std::size_t{1} << 22;
    const std::span<std::byte> bytes = section.bytes();
    std::vector<std::byte> block;
    for (std::size_t done = 0; done < bytes.size(); done += block.size()) {
        block.resize(std::min(blockBytes, bytes.size() - done));
        mapping.buffer.readBytes(block, mapping.offsetOf(section) + done);
        if (std::memcmp(&bytes[done], block.data(), block.size()) != 0)
            std::memcpy(&bytes[done], block.data(), block.size());
    }
}

} // namespace

Mapping* Mappings::holding(const Item& item, const Section& section) {
    const auto found = std::ranges::find_if(_all, [&](const Mapping& one) { return section.overlaps(one.bytes); });
    if (found == _all.end() || section.begin == section.end)
        return nullptr;
    if (section.begin < found->bytes.data() || section.end > found->bytes.data() + found->bytes.size())
        throw ArgumentError("only a part of '" + item.name + "' is mapped by an earlier directive");
    return &*found;
}

Mapping* Mappings::pointedInto(const Item& item, const Section& section) {
    if (std::ranges::count_if(_all, [&](const Mapping& one) { return section.overlaps(one.bytes); }) > 1)
        throw ArgumentError("several parts of '" + item.name + "' are mapped; name the loop's own in a map");
    Mapping* last = nullptr;
    for (Mapping& one : _all) {
        if (Section{section.base, section.base, section.base + 1}.overlaps(one.bytes))
            return &one;
        last = section.overlaps(one.bytes) || one.bases.contains(section.base) ? &one : last;
    }
    return last;
}

void Mappings::enter(const Item& item, const Section& section) {
    if (section.begin == section.end)
        return;
    Mapping* mapping = holding(item, section);
    if (mapping == nullptr)
        mapping =
            &_all.emplace_back(Mapping{section.bytes(), {ElementType::of<std::uint8_t>(), section.bytes().size()}});
    // `from` copies in too, so that unwritten bytes come back unchanged. They travel only if a loop may not write them.
    if (mapping->uses++ == 0 ? item.motion != Item::Motion::Alloc : item.always && item.goesTo())
        update({.name = item.name, .motion = Item::Motion::To}, section);
    mapping->bases.insert(section.base);
}

void Mappings::exit(std::span<const Item> items, std::span<const Section> sections) {
    for (std::size_t i = 0; i < items.size(); ++i) {
        if (Mapping* mapping = holding(items[i], sections[i]);
            mapping != nullptr && mapping->uses > 0 && !mapping->lasting)
            mapping->uses = items[i].motion == Item::Motion::Delete ? 0 : mapping->uses - 1;
    }
    for (std::size_t i = 0; i < items.size(); ++i) {
        const Mapping* mapping = holding(items[i], sections[i]);
        if (mapping != nullptr && items[i].comesBack() && (items[i].always || mapping->uses == 0))
            update({.name = items[i].name, .motion = Item::Motion::From}, sections[i]);
    }
    _all.remove_if([](const Mapping& one) { return one.uses == 0; });
}

void Mappings::update(const Item& item, const Section& section) {
    Mapping* mapping = holding(item, section);
    if (mapping == nullptr)
        return;
    requireOpen();
    if (item.goesTo())
        mapping->buffer.writeBytes(section.bytes(), mapping->offsetOf(section));
    else if (mapping->changed)
        mapping->buffer.readBytes(section.bytes(), mapping->offsetOf(section));
    else
        readDifferences(*mapping, section);
}

void Mappings::declare(const Item& item, const Section& section) {
    enter(item, section);
    if (Mapping* mapping = holding(item, section))
        mapping->lasting = true;
}

void Mappings::close() {
    _closed = true;
    for (Mapping& mapping : _all)
        mapping.buffer = {ElementType::of<std::uint8_t>(), 1};
}

void Mappings::requireOpen() const {
    if (_closed)
        throw ArgumentError("the program is ending, and the device has been closed; call atexit after the first loop, "
                            "so that its handler comes before that");
}

bool Mappings::remove(const std::byte* begin) {
    return _all.remove_if([&](const Mapping& one) { return one.lasting && one.bytes.data() == begin; }) != 0;
}

} // namespace jcl::offload
