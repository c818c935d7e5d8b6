#include <jcl/icd/Preprocessing.h>

#include <jcl/api/GridProgram.h>
#include <jcl/icd/Session.h>
#include <jcl/source/Options.h>

namespace jcl::icd {
namespace {

bool lists(const Device& device, cl_device_info query, std::string_view name) {
    return std::ranges::count(protocol::unpackedList<cl_name_version>(device.answer(query)), name, nameIn) != 0;
}

/// Whether the macro would reveal something that the driver does not report to the application.
bool isHidden(const Device& device, const std::string& name) {
    if (name.starts_with("cl_") || name.starts_with("cles_"))
        return !name.starts_with("cl_clang_") && !lists(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, name);
    if (name.starts_with("__opencl_c_")) // a device before 3.0 lists no features, so its compiler decides
        return (device.get<cl_version>(CL_DEVICE_NUMERIC_VERSION) >= CL_MAKE_VERSION(3, 0, 0) &&
                !lists(device, CL_DEVICE_OPENCL_C_FEATURES, name)) ||
               (name == "__opencl_c_fp64" && !lists(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, "cl_khr_fp64"));
    return name == "JCL_CPU" ||
           (name == "__IMAGE_SUPPORT__" && device.get<cl_bool>(CL_DEVICE_IMAGE_SUPPORT) == CL_FALSE);
}

protocol::Macros asPresented(const Device& device, const protocol::MacroNames& names,
                             const source::MacroLookup& lookUp) {
    const auto version = device.get<cl_version>(CL_DEVICE_NUMERIC_VERSION);
    protocol::Macros macros;
    protocol::MacroNames rest;
    for (const std::string& name : names) {
        if (name == "__OPENCL_VERSION__")
            macros[name] = std::to_string((100 * CL_VERSION_MAJOR(version)) + (10 * CL_VERSION_MINOR(version)));
        else if (isHidden(device, name))
            macros.try_emplace(name);
        else
            rest.insert(name);
    }
    macros.merge(lookUp(rest));
    return macros;
}

detail::Readings readingsOf(const source::SourceFiles& unit, const Device& shown,
                            const std::vector<protocol::DeviceId>& devices, bool hurries,
                            std::span<const protocol::Reading> earlier = {}) {
    return Session::get().programs()->reader().read(
        theEngine(), devices, unit.options,
        [&](const source::MacroLookup& lookUp) {
            source::Preprocessed read = source::preprocess(
                unit, [&](const protocol::MacroNames& names) { return asPresented(shown, names, lookUp); });
            return shown.isVirtual() ? detail::withoutLastingVariables(std::move(read)) : read;
        },
        hurries, earlier);
}

/// A member that joins later must get the same text as another, since only those texts have been analyzed.
auto lateReadingOf(const std::shared_ptr<const Binary>& binary, const Device& shown,
                   std::vector<protocol::DeviceId> served) {
    const auto extend = [binary, &shown](protocol::DeviceId member, std::vector<protocol::ProgramSource::Unit>& units) {
        try {
            for (std::size_t i = 0; i < units.size(); ++i)
                detail::shareReadings(units[i],
                                      readingsOf(binary->units[i], shown, {member}, false, units[i].readings).unit);
        } catch (const std::runtime_error&) { // NOLINT(bugprone-empty-catch): its build finds no reading, and says so
        }
    };
    return std::make_shared<const protocol::ProgramSource::LateReading>(
        protocol::ProgramSource::LateReading{std::move(served), extend});
}

} // namespace

std::string macroViewOf(const Device& device) {
    return device.answer(CL_DEVICE_NUMERIC_VERSION) + device.answer(CL_DEVICE_IMAGE_SUPPORT) +
           device.answer(CL_DEVICE_EXTENSIONS) + device.answer(CL_DEVICE_OPENCL_C_FEATURES);
}

Prepared prepare(const std::shared_ptr<const Binary>& binary, const Devices& devices, bool hurries) {
    const Device& shown = *devices.front();
    std::vector<protocol::DeviceId> ids;
    for (const Ref<Device>& device : shown.isVirtual() ? Devices() : devices)
        ids.push_back(device->id().value());
    protocol::ProgramSource source{.form = binary->form,
                                   .linkOptions = source::Options(binary->linkOptions).compilerText(),
                                   .maySplit = shown.isVirtual() &&
                                               binary->form == protocol::ProgramSource::Form::Built &&
                                               Session::get().splits()};
    Prepared prepared;
    for (const source::SourceFiles& unit : binary->units) {
        detail::Readings readings = readingsOf(unit, shown, ids, hurries);
        if (shown.isVirtual() && !source.late)
            source.late = lateReadingOf(binary, shown, readings.devices);
        source.units.push_back(std::move(readings.unit));
        prepared.lines.logs.merge(readings.lines.logs);
        prepared.warnings += readings.warnings;
        if (binary->units.size() == 1)
            prepared.lines.runs = std::move(readings.lines.runs);
    }
    prepared.source = detail::finished(std::move(source));
    if (prepared.source->traits.keepsState) { // each program has variables of its own, so none may share its build
        static std::atomic<std::uint64_t> made = 0;
        auto own = std::make_shared<protocol::ProgramSource>(*prepared.source);
        own->id.value += ++made;
        prepared.source = std::move(own);
    }
    return prepared;
}

} // namespace jcl::icd
