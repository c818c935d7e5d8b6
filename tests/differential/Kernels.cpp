#include <tests/differential/Kernels.h>

#include <tests/differential/Random.h>

#include <algorithm>

namespace jcl::differential {
namespace {

Parameter parameterFor(const Pattern& pattern, bool writes, Random& random) {
    const std::size_t bytes = pattern.is(Pattern::Atomic) ? 4 : random.among({1, 2, 4, 4, 4, 4, 4, 8});
    return {&pattern, bytes, writes, random.oneIn(4) == writes};
}

} // namespace

bool Kernel::needsGroup() const {
    return tile != Tile::None ||
           std::ranges::any_of(parameters, [](const Parameter& one) { return one.pattern->is(Pattern::Grouped); });
}

bool Kernel::has(std::string_view Pattern::* statements) const {
    return std::ranges::any_of(parameters, [&](const Parameter& one) { return !(one.pattern->*statements).empty(); });
}

bool Kernel::isLong() const {
    return std::ranges::any_of(parameters, [](const Parameter& one) { return one.pattern == &longPattern(); });
}

std::vector<Kernel> kernelsOf(unsigned program) {
    constexpr std::size_t count = 18; // enough for all patterns
    Random random(~std::uint64_t{program});
    Deck reading(readingPatterns());
    Deck writing(writingPatterns());
    std::vector<Kernel> kernels(count);
    for (std::size_t k = 0; k < count; ++k) {
        Kernel& kernel = kernels[k];
        kernel.name = "k" + std::to_string(k);
        kernel.dimensions = std::max<std::size_t>(k % 4, 1);
        for (int i = 0; i < 2; ++i)
            kernel.parameters.push_back(parameterFor(reading.deal(random), false, random));
        if (k % 3 == 0)
            kernel.parameters.push_back(parameterFor(longPattern(), false, random));
        for (int i = 0; i < (k % 2 == 0 ? 2 : 1); ++i) {
            const Pattern& pattern = writing.deal(random);
            if (pattern.is(Pattern::List))
                kernel.parameters.push_back(parameterFor(counterPattern(), true, random));
            kernel.parameters.push_back(parameterFor(pattern, true, random));
        }
        if (k % 7 == 5)
            kernel.tile = k < 7 ? Kernel::Tile::Declared : Kernel::Tile::Argument;
        if (!kernel.needsGroup() && random.oneIn(2))
            kernel.exit = random.oneIn(3) ? Kernel::Exit::FromBound : Kernel::Exit::OutsideBox;
        kernel.subtractsOffset = random.oneIn(3);
        kernel.usesSizes = random.oneIn(3);
    }
    return kernels;
}

} // namespace jcl::differential
