#pragma once

#include <jcl/offload/Mappings.h>

#include <functional>

namespace jcl::offload {

/// The device's memory during one run of a loop: what earlier directives have mapped, and what the loop maps itself.
/// The loop's own mappings borrow the program's memory, wherever the program cannot tell that from a copy.
class LoopMappings {
public:
    /// The arguments must outlive this object. Throws ArgumentError for a pointer to what is not mapped.
    LoopMappings(Mappings& earlier, std::span<const Item> items, std::span<const Section> sections);

    /// For a pointer or a copy: its buffer, and the offset of its base in that buffer.
    std::pair<AnyBuffer, std::int64_t> bufferOf(std::size_t index);

    /// Waits for the results in the loop's own mappings, and puts them in the program's memory.
    void bringBack() const;

    /// Changes the item's bytes as the loop would have changed them on the device. Call `bringBack` first.
    void change(std::size_t index, const std::function<void(std::span<std::byte>)>& action);

private:
    void findOwn();
    Mapping* mappingOf(std::size_t index);
    [[nodiscard]] bool comesBack(std::size_t index) const;
    [[nodiscard]] bool needsCopy(const Mapping& own) const;

    Mappings& _earlier;
    std::span<const Item> _items;
    std::span<const Section> _sections;
    std::vector<std::size_t> _unmapped; // the items whose bytes no earlier directive has mapped
    std::vector<Mapping> _own;          // the mappings of those items; a buffer is made when it is first asked for
    std::vector<Mapping*> _pointees;    // by item
};

} // namespace jcl::offload
