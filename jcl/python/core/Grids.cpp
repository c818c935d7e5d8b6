// Grids, their futures and reports, and teams. Descriptions cross as dictionaries, for the package's data classes.

#include <jcl/python/core/Handles.h>

namespace jcl::python {
namespace {

using namespace nb::literals; // NOLINT(google-build-using-namespace): for "name"_a

nb::dict describe(const Device& device) {
    constexpr std::array types{"gpu", "accelerator", "cpu", "other"};
    return nb::borrow<nb::dict>(nb::handle(reinterpret_cast<PyObject*>(&PyDict_Type))(
        "name"_a = textOf(device.name()), "vendor"_a = textOf(device.vendor()), "driver"_a = textOf(device.driver()),
        "type"_a = types.at(static_cast<std::size_t>(device.type())), "worker"_a = textOf(device.worker()),
        "host"_a = textOf(device.host()), "compute_units"_a = device.computeUnits(),
        "memory_bytes"_a = device.memoryBytes(), "local_memory_bytes"_a = device.localMemoryBytes(),
        "max_group_size"_a = device.maxGroupSize(), "has_doubles"_a = device.hasDoubles()));
}

nb::dict describeWork(const DeviceReport& report) {
    return nb::borrow<nb::dict>(nb::handle(reinterpret_cast<PyObject*>(&PyDict_Type))(
        "items"_a = report.items(), "chunks"_a = report.chunks(), "busy_seconds"_a = report.busySeconds(),
        "predicted_seconds"_a = report.predictedSeconds(), "bytes_in"_a = report.bytesIn(),
        "bytes_out"_a = report.bytesOut(), "bytes_from_client"_a = report.bytesFromClient(),
        "bytes_to_client"_a = report.bytesToClient(), "bytes_repartitioned"_a = report.bytesRepartitioned(),
        "left_out"_a = textOf(report.leftOut()), "lost"_a = textOf(report.lost())));
}

/// With no list of workers, the settings name them.
GridHandle openGrid(const std::optional<std::vector<std::string>>& workers,
                    const std::map<std::string, std::string>& settings) {
    Options options;
    for (const auto& [name, value] : settings)
        options.set(name, value);
    return {closedInBackground(
        interruptibly([=] { return workers ? Grid::connect(*workers, options) : Grid::open(options); }))};
}

template <class Start> Pending started(const std::shared_ptr<Grid>& grid, Start start) {
    const Unlocked unlocked;
    return track(start(), grid);
}

struct TeamHandle {
    std::shared_ptr<Grid> grid;
    Team team;
};

// What Python gives for each type of a collective's parameters.
template <class Parameter> struct Given {
    using Type = Parameter;
    static Parameter convert(Type value) { return value; }
};
template <> struct Given<const Region&> {
    using Type = RegionTuple;
    static Region convert(const Type& region) { return regionOf(region); }
};
template <> struct Given<const Regions&> {
    using Type = std::vector<RegionTuple>;
    static Regions convert(const Type& regions) { return regions | std::views::transform(regionOf); }
};

template <class... Parameters> auto collective(Future (Team::*call)(Parameters...) const) {
    return [call](const TeamHandle& handle, const typename Given<Parameters>::Type&... given) {
        return started(handle.grid, [&] { return (handle.team.*call)(Given<Parameters>::convert(given)...); });
    };
}

void bindTeams(nb::module_& module) {
    nb::class_<TeamHandle>(module, "Team")
        .def_static("make",
                    [](const GridHandle& handle, const std::optional<std::vector<Device>>& devices) {
                        return TeamHandle{handle.grid, devices ? Team(*handle.grid, *devices) : Team(*handle.grid)};
                    })
        .def("size", [](const TeamHandle& handle) { return handle.team.size(); })
        .def("device", [](const TeamHandle& handle, std::size_t rank) { return handle.team.device(rank); })
        .def("broadcast", collective(&Team::broadcast))
        .def("scatter", collective(&Team::scatter))
        .def("gather", collective(&Team::gather))
        .def("all_gather", collective(&Team::allGather))
        .def("all_to_all", collective(&Team::allToAll))
        .def("reduce", collective(&Team::reduce))
        .def("all_reduce", collective(&Team::allReduce))
        .def("reduce_scatter", collective(&Team::reduceScatter))
        .def("scan", collective(&Team::scan));
}

} // namespace

void bindGrids(nb::module_& module) {
    nb::class_<Device>(module, "Device")
        .def("describe", describe)
        .def("is_same", [](const Device& one, const Device& other) { return one == other; });
    nb::class_<Report>(module, "Report")
        .def("totals",
             [](const Report& report) {
                 return std::tuple(report.seconds(), report.checkpoints(), report.rollbacks(), report.redoneJobs());
             })
        .def("placement", [](const Report& report) { return textOf(report.placement()); })
        .def("devices", [](const Report& report) {
            std::vector<std::pair<Device, nb::dict>> all;
            for (const DeviceReport& one : report.devices())
                all.emplace_back(one.device(), describeWork(one));
            return all;
        });
    nb::class_<Pending>(module, "Pending")
        .def("wait",
             [](const Pending& pending, double limit) {
                 return waitInterruptibly([&](Seconds slice) { return pending.future.wait(slice); }, Seconds(limit));
             })
        .def(
            "get", [](const Pending& pending) { return pending.future.get(); }, nb::call_guard<Unlocked>())
        .def(
            "progress", [](const Pending& pending) { return pending.future.progress(); }, nb::call_guard<Unlocked>())
        .def("cancel", [](const Pending& pending) { pending.future.cancel(); }, nb::call_guard<Unlocked>());

    nb::class_<GridHandle>(module, "Grid")
        .def_static("open", openGrid)
        .def("add",
             [](const GridHandle& handle, const std::string& worker) {
                 return interruptibly([grid = handle.grid, worker] { return grid->add(worker); });
             })
        .def("devices", [](const GridHandle& handle) { return handle.grid->devices(); })
        .def(
            "report", [](const GridHandle& handle) { return handle.grid->report(); }, nb::call_guard<Unlocked>())
        .def("submit",
             [](const GridHandle& handle, const JobHandle& job) {
                 return started(handle.grid, [&] { return handle.grid->submit(job.job); });
             })
        .def("check", [](const GridHandle& handle,
                         const JobHandle& job) { interruptibly([grid = handle.grid, job] { job.job.check(*grid); }); })
        .def("argument_names",
             [](const GridHandle& handle, const JobHandle& job) {
                 return interruptibly([grid = handle.grid, job] { return grid->argumentNames(job.job); });
             })
        .def("shares", [](const GridHandle& handle, const JobHandle& job) {
            std::vector<std::tuple<Device, std::size_t, std::size_t>> all;
            for (const Share& share : interruptibly([grid = handle.grid, job] { return grid->shares(job.job); }))
                all.emplace_back(share.device(), share.offset(), share.size());
            return all;
        });
    bindTeams(module);
}

} // namespace jcl::python
