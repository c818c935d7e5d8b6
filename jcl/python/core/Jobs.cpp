// Programs, and all that describes a job.

#include <jcl/python/core/Handles.h>

namespace jcl::python {
namespace {

using Extent = std::vector<std::size_t>;

/// A `repeatable` of None asks for a kernel, and any other for a reduction.
JobHandle makeJob(const Program& program, const std::string& name, std::optional<bool> repeatable, const Extent& range,
                  const Extent& group, const Extent& offset, const nb::list& arguments) {
    JobHandle handle{{},
                     repeatable ? Reduction(program, name).repeatable(*repeatable).job() : Job(program.kernel(name))};
    Job& job = handle.job;
    if (!range.empty())
        job.range(range);
    if (!group.empty())
        job.group(group);
    if (!offset.empty())
        job.offset(offset);
    handle.owners.reserve(arguments.size());
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const nb::object given = arguments[i];
        if (!nb::isinstance<ArgumentHandle>(given)) { // a number, which takes its parameter's type
            job.arg(i, literal(nb::repr(given).c_str()));
            continue;
        }
        const auto& argument = nb::cast<const ArgumentHandle&>(given);
        handle.owners.push_back(argument.owner);
        job.arg(i, argument.argument);
    }
    return handle;
}

JobHandle loadedJob(const Job& job) {
    return {{closedInBackground(job)}, job};
}

Pattern
patternOf(const std::function<std::vector<std::pair<std::size_t, std::size_t>>(std::size_t, std::size_t)>& function) {
    return ranges([function](Range ids) {
        std::vector<Range> all;
        for (const auto& [begin, end] : function(ids.begin, ids.end))
            all.push_back({begin, end});
        return all;
    });
}

void bindArguments(nb::module_& module) {
    nb::enum_<Operator>(module, "Operator", "How two numbers combine into one, in a reduction or a collective.")
        .value("SUM", Operator::Sum)
        .value("PRODUCT", Operator::Product)
        .value("MIN", Operator::Min)
        .value("MAX", Operator::Max)
        .value("ARGMIN", Operator::ArgMin)
        .value("ARGMAX", Operator::ArgMax);
    nb::class_<Pattern>(module, "Pattern")
        .def_static("whole", whole)
        .def_static("slice", slice)
        .def_static("per_group", perGroup)
        .def_static("ranges", patternOf)
        .def("halo", nb::overload_cast<std::size_t, std::size_t>(&Pattern::halo, nb::const_))
        .def("wrap", &Pattern::wrap)
        .def("planes", &Pattern::planes)
        .def("offset", &Pattern::offset)
        .def("clip", &Pattern::clip);

    nb::class_<ArgumentHandle> arguments(module, "Argument");
    arguments.def_static("literal", [](const std::string& text) { return ArgumentHandle{{}, literal(text)}; })
        .def_static("local",
                    [](std::size_t count, std::size_t size) { return ArgumentHandle{{}, localBytes(count, size)}; })
        .def_static("value",
                    [](ElementType type, const nb::bytes& bytes) {
                        return ArgumentHandle{{}, {type, std::as_bytes(std::span(bytes.c_str(), bytes.size()))}};
                    })
        .def_static("bare", [](const BufferHandle& data) { return ArgumentHandle{data.buffer, *data.buffer}; });
    for (const auto& [name, declare] :
         {std::pair("in_", &in), {"out", &out}, {"in_out", &inOut}, {"overwrite", &overwrite}}) {
        arguments.def_static(name, [mode = declare](const BufferHandle& data, const Pattern& pattern) {
            return ArgumentHandle{data.buffer, mode(*data.buffer, pattern)};
        });
    }
    arguments
        .def_static("reduce",
                    [](const BufferHandle& data, bool keeps, Operator op) {
                        return ArgumentHandle{data.buffer,
                                              keeps ? accumulate(*data.buffer, op) : reduce(*data.buffer, op)};
                    })
        .def_static("reduce_by", [](const BufferHandle& data, bool keeps, const std::string& function,
                                    const ArgumentHandle& identity) {
            return ArgumentHandle{data.buffer, keeps ? accumulate(*data.buffer, function, identity.argument)
                                                     : reduce(*data.buffer, function, identity.argument)};
        });
}

} // namespace

void bindJobs(nb::module_& module) {
    bindArguments(module);
    nb::class_<Program>(module, "Program")
        .def_static("from_file", [](const std::string& path,
                                    const std::string& options) { return Program::fromFile(path, options); })
        .def_static("from_source", [](const std::string& text,
                                      const std::string& options) { return Program::fromSource(text, options); })
        .def_static("from_archive", fromArchive<Program>)
        .def("archive", archiveOf<Program>)
        .def("name", [](const Program& program) { return textOf(program.name()); });

    nb::class_<JobHandle>(module, "Job")
        .def_static("make", makeJob)
        .def_static(
            "load",
            [](const std::string& path) { return loadedJob(interruptibly([path] { return Job::load(path); })); })
        .def_static("from_archive", [](const nb::bytes& bytes) { return loadedJob(fromArchive<Job>(bytes)); })
        .def("archive", [](const JobHandle& handle) { return archiveOf(handle.job); })
        .def("on", [](JobHandle& handle, const std::vector<Device>& devices) { handle.job.on(devices); })
        .def("balance", [](JobHandle& handle, const std::string& policy) { handle.job.balance(Policy::parse(policy)); })
        .def("time_limit", [](JobHandle& handle, double seconds) { handle.job.timeLimit(Seconds(seconds)); })
        .def("buffer", [](const JobHandle& handle,
                          std::size_t index) { return BufferHandle{closedInBackground(handle.job.buffer(index))}; })
        .def("save", [](const JobHandle& handle, const std::string& path) {
            interruptibly([handle, path] { handle.job.save(path); });
        });
}

} // namespace jcl::python
