#include <jcl/plan/commands/MergeProgram.h>
#include <jcl/plan/policy/Suitability.h>
#include <jcl/protocol/Bytes.h>
#include <kernels/Embedded.h>

#include <fmt/core.h>

#include <bit>

namespace jcl::plan {
namespace {

std::uint64_t identityBits(const Merging& merging) {
    const std::uint64_t ones = UINT64_MAX >> (64 - (8 * std::min<std::uint64_t>(merging.width, 8)));
    switch (merging.combiner) {
    case Combiner::Min:
        return ones / 2;
    case Combiner::Max:
        return (ones / 2) + 1;
    case Combiner::UnsignedMin:
    case Combiner::And:
        return ones;
    default:
        return 0;
    }
}

std::shared_ptr<const ProgramSource> sourceFor(const Merging& merging) {
    constexpr std::array types{"uchar", "ushort", "uint", "ulong", "uint4"};
    const bool isWide = merging.width == 8;
    ProgramSource source = ProgramSource::of(
        fmt::format("{}#define T {}\n#define Signed {}\n#define Real {}\n#define WIDTH {}\n#define COMBINER {}\n"
                    "#define IDENTITY {}UL\n{}",
                    isWide && merging.combiner == Combiner::AddFloat ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
                                                                     : "",
                    types.at(std::countr_zero(merging.width)), isWide ? "long" : "int", isWide ? "double" : "float",
                    merging.width, static_cast<int>(merging.combiner), identityBits(merging), kernels::source("merge")),
        "-w", ProgramSource::Form::Built);
    source.id = idOf(source);
    return std::make_shared<const ProgramSource>(std::move(source));
}

} // namespace

std::string identityOf(const Merging& merging) {
    return packed(identityBits(merging)).substr(0, merging.width);
}

MergeProgram::MergeProgram(const Members& members, ProgramTable& programs, const Merging& merging)
    : _members(members), _programs(programs), _source(sourceFor(merging)) {}

const ProgramBuild& MergeProgram::buildOn(DeviceId device) {
    _builds = _programs.load(_source, {device});
    return _builds->at(device);
}

Launch MergeProgram::launch(DeviceId device, const char* kernel, std::uint64_t items, std::uint64_t bytes,
                            std::initializer_list<std::uint64_t> numbers) const {
    const ProgramBuild& build = _builds->at(device);
    const auto* signature = findKernel(build, kernel);
    const std::uint64_t group = groupWithin(mostGroupItems, _members[device].info, **signature);
    items = divideUp(items, group) * group;
    Launch launch{_source->id,
                  static_cast<std::uint64_t>(signature - build.signatures.data()),
                  {.size = {items, 1, 1}, .group = {group, 1, 1}},
                  {0, items},
                  {},
                  secondsToTouch(bytes, _members[device].info)};
    std::ranges::transform(numbers, std::back_inserter(launch.arguments), numberArgument);
    return launch;
}

} // namespace jcl::plan
