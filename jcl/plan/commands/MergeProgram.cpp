#include <jcl/plan/commands/MergeProgram.h>
#include <jcl/plan/policy/Suitability.h>

namespace jcl::plan {
namespace {

std::shared_ptr<const ProgramSource> sourceFor(const protocol::MergedElement& element) {
    ProgramSource source{.form = ProgramSource::Form::Merging, .element = element};
    source.id = idOf(source);
    return std::make_shared<const ProgramSource>(std::move(source));
}

} // namespace

MergeProgram::MergeProgram(const Members& members, ProgramTable& programs, const protocol::MergedElement& element)
    : _members(members), _programs(programs), _source(sourceFor(element)) {}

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
