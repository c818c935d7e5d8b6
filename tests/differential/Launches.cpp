#include <tests/differential/Draft.h>

namespace jcl::differential {
namespace {

/// Few, since some drivers compile a kernel anew for each.
Triple groupFor(const Kernel& kernel, Random& random) {
    constexpr std::array<Triple, 6> groups{{{64, 1, 1}, {5, 1, 1}, {8, 8, 1}, {4, 3, 1}, {4, 4, 4}, {2, 3, 1}}};
    return groups.at((2 * (kernel.dimensions - 1)) + (random.oneIn(3) ? 1 : 0));
}

/// Sets the range and the box.
void chooseRange(Launch& launch, const Kernel& kernel, std::size_t items, Random& random) {
    if (kernel.needsGroup() || random.oneIn(2))
        launch.group = groupFor(kernel, random);
    const bool hasOffset = random.oneIn(4);
    Triple box{1, 1, 1};
    for (std::size_t i = 0; i < kernel.dimensions; ++i) {
        const std::size_t wished = i + 1 == kernel.dimensions ? items : random.among({1, 4, 7, 8, 16, 32});
        const std::size_t side = std::clamp<std::size_t>(wished, 1, std::max<std::size_t>(items, 1));
        const std::size_t group = std::max<std::size_t>(launch.group[i], 1);
        launch.size[i] = (side + group - 1) / group * group;
        launch.offset[i] = hasOffset ? random.among({0, 1, 3, i + 1 == kernel.dimensions ? side : 2}) : 0;
        box[i] = (kernel.exit == Kernel::Exit::None ? launch.size[i] : side) +
                 (kernel.subtractsOffset ? 0 : launch.offset[i]);
        items /= launch.size[i];
    }
    launch.scalars = {box[0], box[1], box[2]};
}

void chooseScalars(Scalars& scalars, bool mayBeLong, Random& random) {
    constexpr std::size_t roundsThatSplit = 1 << 22;
    const std::size_t n = scalars.n();
    scalars.shift = random.among({0, 1, 1, 2, scalars.w, random.between(0, 100), random.below(n)});
    scalars.stride = random.among({1, 2, 2, 3, 5});
    scalars.bound = random.among({0, n, n - 1, n - std::min<std::size_t>(n, 10), random.below(n), random.below(n)});
    scalars.rounds = random.below(6);
    if (mayBeLong && n >= 200 && random.oneIn(5))
        scalars.rounds = roundsThatSplit / 4 * random.among({3, 5, 5, 8}) / n;
    scalars.flag = random.below(2);
    scalars.salt = random.word();
}

/// Whether the result is defined if one launch has both arguments.
bool agree(const Draft& draft, const Parameter& one, const Region& ofOne, const Parameter& other,
           const Region& ofOther) {
    const Memory& first = draft.memory(ofOne.memory);
    const Memory& second = draft.memory(ofOther.memory);
    if (first.root != second.root || (!one.writes && !other.writes))
        return true;
    if (ofOne.memory != ofOther.memory)
        return !first.bytes.overlaps(second.bytes);
    return !draft.overlap(ofOne, ofOther) ||
           (one.pattern->is(Pattern::Own) && other.pattern->is(Pattern::Own) &&
            one.elementBytes == other.elementBytes && ofOne.bytes.begin == ofOther.bytes.begin);
}

/// For the launch's next parameter.
Region argumentFor(Draft& draft, const Kernel& kernel, const Launch& launch) {
    const Parameter& parameter = kernel.parameters[launch.arguments.size()];
    const std::size_t bytes = parameter.pattern->extent(launch.scalars) * parameter.elementBytes;
    for (int attempt = 0; attempt < 8; ++attempt) {
        const Region region = draft.regionIn(draft.memoryFor(bytes), bytes, parameter.elementBytes);
        bool fits = !parameter.writes || draft.kernelsMayWrite(region.memory);
        for (std::size_t i = 0; i < launch.arguments.size(); ++i)
            fits = fits && agree(draft, parameter, region, kernel.parameters[i], launch.arguments[i]);
        if (fits)
            return region;
    }
    for (;;) {
        if (const std::size_t fresh = draft.newBuffer(bytes); draft.kernelsMayWrite(fresh))
            return draft.regionIn(fresh, bytes, parameter.elementBytes);
    }
}

} // namespace

void addLaunch(Draft& draft, const std::vector<Kernel>& kernels, std::size_t usualItems, bool light) {
    Random& random = draft.random;
    Launch launch{random.below(kernels.size())};
    const Kernel& kernel = kernels[launch.kernel];
    chooseRange(launch, kernel, random.oneIn(4) ? random.between(1, 2 * usualItems) : usualItems, random);
    chooseScalars(launch.scalars, kernel.isLong() && !light, random);
    while (launch.arguments.size() < kernel.parameters.size())
        launch.arguments.push_back(argumentFor(draft, kernel, launch));

    const bool fillsBox =
        kernel.exit != Kernel::Exit::FromBound && (kernel.subtractsOffset || launch.offset == Triple{0, 0, 0});
    for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
        if (!fillsBox || !kernel.parameters[i].pattern->is(Pattern::Dense))
            define(draft, launch.arguments[i]);
    }
    draft.add(launch);
    for (const Region& argument : launch.arguments)
        draft.markDefined(argument);
}

} // namespace jcl::differential
