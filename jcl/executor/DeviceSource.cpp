#include <jcl/executor/DeviceSource.h>

#include <jcl/Error.h>

#include <fmt/core.h>

#include <algorithm>

namespace jcl::executor {

DeviceSource::DeviceSource(const protocol::ProgramSource& source, DeviceMacros& macros)
    : form(source.form), linkOptions(source.linkOptions), maySplit(source.maySplit) {
    std::size_t bytes = 0;
    for (const protocol::ProgramSource::Unit& unit : source.units) {
        const auto holds = [&](const std::string& condition) {
            const protocol::Macros assumed = protocol::macrosIn(condition);
            return macros.lookUp(protocol::namesOf(assumed), unit.options) == assumed;
        };
        const auto reading = std::ranges::find_if(unit.readings, [&](const protocol::Reading& one) {
            return one.conditions.empty() || std::ranges::any_of(one.conditions, holds);
        });
        if (reading == unit.readings.end())
            throw BuildError("it joined after the program was built, and has other macros than the devices before it");
        if (reading->failed)
            throw BuildError(reading->text);
        bytes += units.emplace_back(Unit{reading->text, unit.options}).text.size();
    }
    if (units.empty() || bytes > protocol::ProgramSource::maxBytes)
        throw BuildError(
            fmt::format("a program needs a text, and may have {} MiB", protocol::ProgramSource::maxBytes >> 20));
}

} // namespace jcl::executor
