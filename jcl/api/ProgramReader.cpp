#include <jcl/api/ProgramReader.h>

#include <jcl/engine/Engine.h>
#include <jcl/source/Options.h>
#include <jcl/source/Traits.h>

#include <fmt/core.h>

namespace jcl::detail {

using protocol::DeviceId;
using protocol::MacroNames;
using protocol::Macros;
using protocol::namesOf;
using protocol::ProgramSource;

/// Preprocesses one program for one list of devices.
class ProgramReader::Pass {
public:
    Pass(ProgramReader& reader, engine::Engine& engine, std::vector<DeviceId> devices, const std::string& options,
         bool hurries)
        : _reader(reader), _engine(engine), _devices(std::move(devices)),
          _options(source::Options(options).compilerText()), _hurries(hurries) {}

    void skipDevicesOf(const protocol::Reading& reading) {
        std::ranges::transform(reading.conditions, std::back_inserter(_conditions), protocol::macrosIn);
        if (reading.conditions.empty())
            _conditions.emplace_back();
    }

    /// Returns whether there is any reading.
    bool readOnAll(const Read& read) {
        for (const DeviceId device : _devices) {
            const auto holds = [&](const Macros& condition) { return lookUp(device, namesOf(condition)) == condition; };
            try {
                if (std::ranges::none_of(_conditions, holds))
                    add(read, [&](const MacroNames& names) { return lookUp(device, names); });
                _readings.devices.push_back(device);
            } catch (const Unanswered&) {
                continue;
            }
        }
        return !_conditions.empty();
    }

    void add(const Read& read, const source::MacroLookup& lookUp) {
        Macros condition;
        source::Preprocessed program = read([&](const MacroNames& names) {
            Macros answers = lookUp(names);
            condition.insert(answers.begin(), answers.end());
            return answers;
        });
        const auto [place, isNew] = _places.try_emplace(program.failed ? program.log : program.text, _places.size());
        if (isNew)
            append(std::move(program));
        if (!condition.empty())
            _readings.unit.readings[place->second].conditions.push_back(protocol::linesOf(condition));
        _conditions.push_back(std::move(condition));
    }

    Readings take() {
        _readings.unit.options = _options;
        if (!_hurries)
            _readings.devices = _devices;
        return std::move(_readings);
    }

private:
    struct Unanswered {};

    void append(source::Preprocessed program) {
        std::vector<protocol::Reading>& all = _readings.unit.readings;
        if (program.failed) {
            all.push_back({fmt::format("<log {} of the preprocessor>", all.size() + 1), {}, true});
            _readings.lines.logs[all.back().text] = program.log.substr(0, program.log.find_last_not_of('\n') + 1);
            return;
        }
        const std::string head = std::string(_lines, '\n') + (program.expanded ? source::withoutMacroWarnings() : "");
        _lines = std::ranges::count(head, '\n');
        for (source::LineMap::Run& run : program.lines.runs) {
            run.line += _lines;
            _readings.lines.runs.push_back(std::move(run));
        }
        all.push_back({head + program.text});
        _lines += 1 + std::ranges::count(program.text, '\n');
        if (_readings.warnings.empty())
            _readings.warnings = std::move(program.log);
    }

    /// The cached answers of the device for these names. Some may be missing.
    Macros known(DeviceId device, const MacroNames& names) {
        const std::lock_guard lock(_reader._mutex);
        const Macros& all = _reader._known[{device, _options}];
        Macros answers;
        for (const std::string& name : names) {
            if (const auto found = all.find(name); found != all.end())
                answers.insert(answers.end(), *found);
        }
        return answers;
    }

    /// Asks all the devices at once, since the others will need the same macros.
    Macros lookUp(DeviceId device, const MacroNames& names) {
        constexpr std::size_t mostKept = 1 << 15;
        Macros answers = known(device, names);
        if (answers.size() == names.size())
            return answers;
        Macros lacking;
        for (const std::string& name : names) {
            if (!answers.contains(name))
                lacking.try_emplace(name);
        }
        const auto query =
            finished(ProgramSource::of(protocol::linesOf(lacking), _options, ProgramSource::Form::MacroQuery));
        const plan::ProgramBuilds builds =
            _hurries ? _engine.buildOnBest(query, true) : _engine.buildOnAll(query, _devices);
        const std::lock_guard lock(_reader._mutex);
        for (const auto& [other, build] : builds) {
            Macros& all = _reader._known[{other, _options}];
            if (all.size() > mostKept)
                all.clear();
            all.merge(protocol::macrosIn(build.log));
        }
        if (builds.contains(device))
            answers.merge(protocol::macrosIn(builds.at(device).log));
        if (namesOf(answers) != names)
            throw Unanswered();
        return answers;
    }

    ProgramReader& _reader;
    engine::Engine& _engine;
    const std::vector<DeviceId> _devices;
    const std::string _options;
    const bool _hurries;
    std::vector<Macros> _conditions;
    std::map<std::string, std::size_t> _places; // the index of each reading, by its text or log
    Readings _readings;
    std::uint64_t _lines = 0;
};

std::vector<std::string> textsOf(const ProgramSource::Unit& unit) {
    std::vector<std::string> all;
    for (const protocol::Reading& reading : unit.readings) {
        if (!reading.failed)
            all.push_back(reading.text);
    }
    return all;
}

void shareReadings(ProgramSource::Unit& unit, const ProgramSource::Unit& other) {
    const auto unpadded = [](std::string_view text) {
        return text.substr(std::min(text.find_first_not_of('\n'), text.size()));
    };
    for (const protocol::Reading& theirs : other.readings) {
        for (protocol::Reading& own : unit.readings) {
            if (!own.failed && !own.conditions.empty() && unpadded(own.text) == unpadded(theirs.text))
                own.conditions.insert(own.conditions.end(), theirs.conditions.begin(), theirs.conditions.end());
        }
    }
}

Readings ProgramReader::read(engine::Engine& engine, const std::vector<DeviceId>& devices, const std::string& options,
                             const Read& read, bool hurries, std::span<const protocol::Reading> earlier) {
    for (hurries = hurries && devices.empty();; hurries = false) {
        const std::vector<DeviceId> asked = devices.empty() ? engine.awaitPresent() : devices;
        Pass pass(*this, engine, asked, options, hurries);
        for (const protocol::Reading& reading : earlier)
            pass.skipDevicesOf(reading);
        if (pass.readOnAll(read))
            return pass.take();
        if (hurries || (devices.empty() && engine.present() != asked))
            continue;
        pass.add(read, [](const MacroNames& names) {
            Macros none;
            for (const std::string& name : names)
                none.try_emplace(name);
            return none;
        });
        return pass.take();
    }
}

source::Preprocessed withoutLastingVariables(source::Preprocessed program) {
    const std::uint64_t line = source::lineOfLastingVariable(program.text);
    if (line == 0)
        return program;
    return {{},
            {},
            fmt::format("{}: error: a variable that outlasts its kernel would differ from device to device; make it "
                        "constant, or keep it in a buffer\n",
                        program.lines.placeOf(line)),
            true};
}

std::shared_ptr<const ProgramSource> finished(ProgramSource source) {
    source.id = protocol::idOf(source);
    if (source.form != ProgramSource::Form::MacroQuery)
        source.traits = source::traitsOf(source);
    return std::make_shared<const ProgramSource>(std::move(source));
}

} // namespace jcl::detail
