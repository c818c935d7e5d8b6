#include <jcl/data/Array.h>

#include <jcl/data/Types.h>
#include <jcl/system/FileMemory.h>

#include <fmt/core.h>

#include <utility>

namespace jcl::data {

Array::Array(Layout layout) : _layout(std::move(layout)), _memory(system::allocateHome(_layout.bytes()).memory) {}

Array::Array(Layout layout, std::shared_ptr<std::byte> readOnly)
    : _layout(std::move(layout)), _memory(std::move(readOnly)), _isReadOnly(true) {}

void Array::read(std::span<double> values, std::size_t first) const {
    withType(_layout.type, [&]<class T>(T /*zero*/) {
        const std::span elements(reinterpret_cast<const T*>(_memory.get()) + first, values.size());
        std::ranges::transform(elements, values.begin(), [](T element) { return static_cast<double>(element); });
    });
}

void requireMemory(std::size_t bytes, const std::string& what) {
    const std::size_t total = system::machineMemory(true);
    constexpr double gibibyte = 1 << 30;
    if (bytes > total)
        throw ArgumentError(fmt::format("{} is too large: it needs {:.1f} GiB of memory, and this machine has {:.1f}",
                                        what, static_cast<double>(bytes) / gibibyte,
                                        static_cast<double>(total) / gibibyte));
}

} // namespace jcl::data
