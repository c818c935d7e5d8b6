#include <jcl/offload/Mappings.h>

#include <jcl/Error.h>

#include <algorithm>

namespace jcl::offload {

Mapping* Mappings::holding(const Item& item, const Place& place) {
    const auto found = std::ranges::find_if(_all, [&](const Mapping& one) { return place.overlaps(one.bytes); });
    if (found == _all.end() || place.begin == place.end)
        return nullptr;
    if (place.begin < found->bytes.data() || place.end > found->bytes.data() + found->bytes.size())
        throw ArgumentError("only a part of '" + item.name + "' is mapped by an earlier directive");
    return &*found;
}

Mapping* Mappings::behind(const Place& place) {
    Mapping* last = nullptr;
    for (Mapping& one : _all) {
        if (Place{place.base, place.base, place.base + 1}.overlaps(one.bytes))
            return &one;
        last = place.overlaps(one.bytes) || one.bases.contains(place.base) ? &one : last;
    }
    return last;
}

void Mappings::enter(const Item& item, const Place& place) {
    constexpr std::size_t fewBytes = 256;
    if (place.begin == place.end)
        return;
    Mapping* mapping = holding(item, place);
    if (const std::size_t size = place.bytes().size(); mapping == nullptr)
        mapping = &_all.emplace_back(
            Mapping{place.bytes(), size <= fewBytes ? AnyBuffer() : AnyBuffer(ElementType::of<std::uint8_t>(), size)});
    // What a loop leaves alone comes back as it was. Those bytes travel only if it may.
    if (mapping->uses++ == 0 ? item.motion != Item::Motion::Alloc : item.always && item.goesTo())
        update({.name = item.name, .motion = Item::Motion::To}, place);
    mapping->bases.insert(place.base);
}

void Mappings::exit(std::span<const Item> items, std::span<const Place> places) {
    for (std::size_t i = 0; i < items.size(); ++i) {
        if (Mapping* mapping = holding(items[i], places[i]); mapping != nullptr && mapping->uses > 0)
            mapping->uses = items[i].motion == Item::Motion::Delete ? 0 : mapping->uses - 1;
    }
    for (std::size_t i = 0; i < items.size(); ++i) {
        const Mapping* mapping = holding(items[i], places[i]);
        if (mapping != nullptr && items[i].comesBack() && (items[i].always || mapping->uses == 0))
            update({.name = items[i].name, .motion = Item::Motion::From}, places[i]);
    }
    _all.remove_if([](const Mapping& one) { return one.uses == 0; });
}

void Mappings::update(const Item& item, const Place& place) {
    Mapping* mapping = holding(item, place);
    if (mapping == nullptr || mapping->buffer == AnyBuffer())
        return;
    if (item.goesTo())
        mapping->buffer.writeBytes(place.bytes(), mapping->offsetOf(place));
    else if (mapping->changed) // otherwise the program's memory may be constant
        mapping->buffer.readBytes(place.bytes(), mapping->offsetOf(place));
}

} // namespace jcl::offload
