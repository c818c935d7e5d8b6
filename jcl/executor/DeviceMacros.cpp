#include <jcl/executor/DeviceMacros.h>

#include <jcl/executor/Building.h>
#include <jcl/protocol/Seal.h>
#include <jcl/source/MacroQuery.h>
#include <jcl/system/CacheFile.h>

#include <Poco/Environment.h>
#include <fmt/core.h>

#include <algorithm>

namespace jcl::executor {

using protocol::MacroNames;
using protocol::Macros;

Macros DeviceMacros::lookUp(const MacroNames& names, const std::string& options) {
    constexpr std::string_view magic = "jcl-macros-1\n";
    constexpr std::size_t mostKept = 1 << 15;
    if (std::exchange(_options, options) != options)
        _known.clear();
    MacroNames lacking = names;
    const auto isKnown = [this](const std::string& name) { return _known.contains(name); };
    if (!std::ranges::all_of(names, isKnown)) {
        const std::string path = pathFor(options);
        _known.merge(protocol::macrosIn(protocol::unsealed(magic, system::readCached(path)).value_or("")));
        if (_known.size() > mostKept) // nearly all entries are programs' own identifiers, not macros
            _known.clear();
        std::erase_if(lacking, isKnown);
        if (!lacking.empty()) {
            _known.merge(probe(lacking, options));
            system::saveCached(path, protocol::sealed(magic, protocol::linesOf(_known)));
        }
    }
    Macros answers;
    for (const std::string& name : names)
        answers.insert(answers.end(), *_known.find(name));
    return answers;
}

/// The cache file, named by a hash of everything that can affect the macros.
std::string DeviceMacros::pathFor(const std::string& options) const {
    const protocol::DeviceInfo& info = _driver.info;
    const std::string kind =
        fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}", info.name, info.driver, protocol::nameOf(info.type),
                    _driver.device.getInfo<CL_DEVICE_VERSION>(), _driver.device.getInfo<CL_DEVICE_EXTENSIONS>(),
                    Poco::Environment::get("POCL_EXTRA_BUILD_FLAGS", ""), options);
    return fmt::format("{}/macros/{:016x}", _folder, protocol::checksumOf(kind));
}

Macros DeviceMacros::probe(const MacroNames& names, const std::string& options) const {
    constexpr cl_uint room = 1 << 18;
    const source::MacroProbe probe(names);
    const cl::Program program = buildText(_driver, probe.text, options + probe.options);
    Macros macros;
    if (cl::Kernel kernel = kernelsOf(program).at(0);
        kernel.getInfo<CL_KERNEL_FUNCTION_NAME>() == source::MacroProbe::kernel) {
        std::string written(room, '\0');
        kernel.setArg(1, room);
        runForBytes(_driver, kernel, std::as_writable_bytes(std::span(written)));
        macros = source::MacroProbe::definedIn(written.substr(0, written.find('\0')));
    }
    for (const std::string& name : names)
        macros.try_emplace(name);
    return macros;
}

} // namespace jcl::executor
