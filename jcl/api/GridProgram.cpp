#include <jcl/api/GridProgram.h>

#include <jcl/api/DeviceRegistry.h>
#include <jcl/source/ElementFunctions.h>
#include <jcl/source/Traits.h>

namespace jcl::detail {

using protocol::ProgramSource;

std::shared_ptr<GridProgram> GridPrograms::find(const Program& program, const Internals::GridState& grid) {
    const auto& state = Internals::state(program);
    const std::size_t devices = grid.devices->current()->size();
    std::unique_lock lock(_mutex);
    if (const auto found = _entries.find(state.hash); found != _entries.end() && found->second.devices == devices) {
        found->second.lastUsed = ++_uses;
        return found->second.program;
    }
    lock.unlock();

    Readings readings = _reader.read(*grid.engine, {}, state.sources.options, [&](const source::MacroLookup& lookUp) {
        return withoutLastingVariables(source::preprocess(state.sources, lookUp));
    });
    const auto made = std::make_shared<GridProgram>(state.sources.name);
    made->written = textsOf(readings.unit);
    made->lines = std::move(readings.lines);
    ProgramSource source{.units = {std::move(readings.unit)}};
    source.traits = source::traitsOf(source); // the programs generated for its reductions have the same traits
    for (protocol::Reading& reading : source.units.front().readings) {
        if (source::ElementFunctions::mayBeIn(reading.text))
            reading.text = source::ElementFunctions(reading.text).plainText();
    }
    source.id = protocol::idOf(source);
    made->source = std::make_shared<const ProgramSource>(std::move(source));

    lock.lock();
    _entries[state.hash] = {made, devices, ++_uses};
    constexpr std::size_t mostKept = 256; // as many as the executors keep built
    if (_entries.size() > mostKept)
        _entries.erase(std::ranges::min_element(_entries, {}, [](const auto& entry) { return entry.second.lastUsed; }));
    return made;
}

std::shared_ptr<const GridProgram> GridPrograms::generate(const Program& program, const GridProgram& own,
                                                          const source::ReductionSpec& spec,
                                                          const source::RowPlan& plan,
                                                          const Internals::GridState& grid) {
    const source::SourceFiles& sources = Internals::state(program).sources;
    std::exception_ptr unsuited; // thrown only if the reduction suits no device's reading
    Readings readings = _reader.read(*grid.engine, {}, sources.options, [&](const source::MacroLookup& lookUp) {
        source::Preprocessed read = withoutLastingVariables(source::preprocess(sources, lookUp));
        try {
            return read.failed ? read
                               : source::preprocessGenerated(source::generateReduction(std::move(read), spec, plan),
                                                             sources.options, lookUp);
        } catch (const ArgumentError& error) {
            unsuited = std::current_exception();
            return source::Preprocessed{{}, {}, error.what(), true};
        }
    });
    if (unsuited && textsOf(readings.unit).empty())
        std::rethrow_exception(unsuited);
    ProgramSource source{.units = {std::move(readings.unit)}, .traits = own.source->traits};
    source.id = protocol::idOf(source);
    return std::make_shared<const GridProgram>(own.name, std::make_shared<const ProgramSource>(std::move(source)),
                                               std::move(readings.lines));
}

} // namespace jcl::detail
