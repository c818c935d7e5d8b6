#pragma once

#include <jcl/AnyBuffer.h>
#include <jcl/offload/Directive.h>

#include <list>
#include <set>

namespace jcl::offload {

/// Where an item lies in the program's memory: its base pointer, and the bytes of its array section.
struct Section {
    std::byte* base;
    std::byte* begin;
    std::byte* end;

    [[nodiscard]] std::span<std::byte> bytes() const { return {begin, end}; }
    [[nodiscard]] std::string_view chars() const { return {reinterpret_cast<const char*>(begin), bytes().size()}; }
    [[nodiscard]] bool overlaps(std::span<std::byte> other) const {
        return begin < other.data() + other.size() && other.data() < end;
    }
};

/// A buffer that stands for some of the program's bytes.
struct Mapping {
    std::span<std::byte> bytes;
    AnyBuffer buffer;
    std::set<std::byte*> bases = {}; ///< The pointers through which it was mapped. They may lie outside the bytes.
    std::size_t uses = 0;
    bool changed = false; ///< A loop may have written the buffer.
    bool lasting = false; ///< No directive unmaps it.

    [[nodiscard]] std::size_t offsetOf(const Section& section) const { return section.begin - bytes.data(); }
};

/// OpenMP's device data environment. Each buffer is a copy, since the program may change its own memory meanwhile.
/// Errors are ArgumentErrors that name the item.
class Mappings {
public:
    void enter(const Item& item, const Section& section);
    /// Takes all the items of a directive at once, since several may name one mapping.
    void exit(std::span<const Item> items, std::span<const Section> sections);
    void update(const Item& item, const Section& section);
    /// Maps the bytes until `remove`, whatever directives say. They are copied if the item goes to the device.
    void declare(const Item& item, const Section& section);
    /// Removes the mapping from `declare` that begins there. Returns whether there was one.
    bool remove(const std::byte* begin);
    /// Frees the buffers as the program ends. The mappings stay, so that exit handlers can remove them.
    void close();
    /// Throws after `close`.
    void requireOpen() const;

    /// The mapping that holds the bytes; null if none holds any. Throws if a mapping holds only some.
    [[nodiscard]] Mapping* holding(const Item& item, const Section& section);
    /// The mapping into which the base points, or else the last that overlaps the bytes or was mapped through the base.
    /// Throws if several overlap the bytes.
    [[nodiscard]] Mapping* pointedInto(const Item& item, const Section& section);

private:
    std::list<Mapping> _all;
    bool _closed = false;
};

} // namespace jcl::offload
