#include <jcl/cli/Reports.h>

#include <jcl/cli/Table.h>
#include <jcl/cli/bench/Measures.h>
#include <jcl/protocol/DeviceInfo.h>

#include <Poco/JSON/Object.h>
#include <Poco/TextConverter.h>
#include <Poco/UTF8Encoding.h>
#include <fmt/core.h>

#include <sstream>

namespace jcl::cli {
namespace {

using Poco::JSON::Array;
using Poco::JSON::Object;

/// The keys that tell devices apart.
Object identity(const Device& device) {
    Object object(Poco::JSON_PRESERVE_KEY_ORDER);
    object.set("name", device.name()).set("type", std::string(protocol::nameOf(device.type())));
    object.set("worker", device.worker()).set("host", device.host());
    return object;
}

std::string textOf(const Object& object) {
    std::ostringstream text;
    object.stringify(text);
    std::string valid; // a file's name may be any bytes
    const Poco::UTF8Encoding utf8;
    Poco::TextConverter(utf8, utf8).convert(text.str(), valid);
    return valid + "\n";
}

std::string trafficText(const Outcome& outcome) {
    std::uint64_t fromClient = 0;
    std::uint64_t toClient = 0;
    std::uint64_t between = 0;
    std::uint64_t repartitioned = 0;
    for (const DeviceReport& part : outcome.report.devices()) {
        fromClient += part.bytesFromClient();
        toClient += part.bytesToClient();
        between += part.bytesIn() - part.bytesFromClient();
        repartitioned += part.bytesRepartitioned();
    }
    std::string text = fmt::format("Moved {} from the client, {} to it and {} between devices", formatBytes(fromClient),
                                   formatBytes(toClient), formatBytes(between));
    if (repartitioned != 0)
        text += fmt::format("\n{} of that was to set the shares", formatBytes(repartitioned));
    std::uint64_t periodic = 0;
    for (const auto& [device, bytes] : outcome.periodicBytes)
        periodic += bytes;
    if (outcome.periodicSaves != 0)
        text += fmt::format("\nPeriodic saves: {}, with {} of what went to the client", outcome.periodicSaves,
                            formatBytes(periodic));
    return text + "\n";
}

std::string roundsText(const Outcome& outcome) {
    if (outcome.files != 0)
        return fmt::format("Ran {} of {} files, and saved {}\n", outcome.files - outcome.skipped.size(), outcome.files,
                           outcome.saved.size());
    std::string rounds = fmt::format("Ran {} round{}", outcome.rounds, outcome.rounds == 1 ? "" : "s");
    if (outcome.resumedAfter)
        rounds += fmt::format(", {} of them before the checkpoint", *outcome.resumedAfter);
    if (!outcome.until)
        return outcome.rounds == 1 ? "" : rounds + "\n";
    return fmt::format("{}{}: {}\n", rounds,
                       outcome.until->met ? ", until the condition was met"
                                          : ", the limit, and the condition was not met",
                       outcome.until->text);
}

} // namespace

std::string devicesText(const std::vector<Device>& devices) {
    Table table({"Device", "Type", "Worker", "Host", "Units", "Memory", "Doubles"}, 4);
    for (const Device& device : devices)
        table.add({device.name(), protocol::nameOf(device.type()), device.worker(), device.host(),
                   std::to_string(device.computeUnits()), formatBytes(device.memoryBytes()),
                   device.hasDoubles() ? "yes" : "no"});
    return table.text();
}

std::string devicesJson(const std::vector<Device>& devices) {
    Array list;
    for (const Device& device : devices)
        list.add(identity(device)
                     .set("vendor", device.vendor())
                     .set("driver", device.driver())
                     .set("compute_units", device.computeUnits())
                     .set("memory_bytes", device.memoryBytes())
                     .set("local_memory_bytes", device.localMemoryBytes())
                     .set("max_group_size", device.maxGroupSize())
                     .set("doubles", device.hasDoubles()));
    return textOf(Object().set("devices", list));
}

std::string figuresText(const std::vector<Figures>& rows) {
    Table table({"Device", "Worker", "Wait us", "Stream us", "Exchange us", "Bulk GB/s", "Owned GB/s"}, 2);
    std::string notes;
    for (const Figures& row : rows) {
        table.add({row.device.name(), row.device.worker(), fmt::format("{:.1f}", row.waitMicroseconds),
                   fmt::format("{:.1f}", row.streamMicroseconds), fmt::format("{:.1f}", row.exchangeMicroseconds),
                   fmt::format("{:.3g}", row.borrowedRate), fmt::format("{:.3g}", row.ownedRate)});
        if (row.bulkBytes < Measures::standardBulkBytes)
            notes += fmt::format("{} ({}) is too small or too slow for a bulk of more than {}\n", row.device.name(),
                                 row.device.worker(), formatBytes(row.bulkBytes));
    }
    return table.text() + notes +
           fmt::format(
               "\n"
               "wait      launch a one-item kernel, then wait for it\n"
               "stream    1,000 such launches, then wait; the time for each\n"
               "exchange  write 4 bytes, launch, read them back\n"
               "bulk      add one to every word of {} MiB of borrowed memory; the bytes both ways over the time\n"
               "owned     the same with a buffer's write() and read()\n",
               Measures::standardBulkBytes >> 20);
}

std::string figuresJson(const std::vector<Figures>& rows) {
    Array list;
    for (const Figures& row : rows)
        list.add(identity(row.device)
                     .set("wait_microseconds", row.waitMicroseconds)
                     .set("stream_microseconds", row.streamMicroseconds)
                     .set("exchange_microseconds", row.exchangeMicroseconds)
                     .set("bulk_bytes", row.bulkBytes)
                     .set("bulk_gigabytes_per_second", row.borrowedRate)
                     .set("bulk_owned_gigabytes_per_second", row.ownedRate));
    return textOf(Object().set("devices", list));
}

std::string outcomeText(const Outcome& outcome) {
    double allItems = 0;
    for (const DeviceReport& part : outcome.report.devices())
        allItems += static_cast<double>(part.items());

    Table table({"Device", "Worker", "Share", "Items", "Chunks", "Busy", "In", "Out"}, 2);
    std::string notes;
    for (const DeviceReport& part : outcome.report.devices()) {
        const Device& device = part.device();
        const double share = part.items() == 0 ? 0 : static_cast<double>(part.items()) / allItems;
        table.add({device.name(), device.worker(), fmt::format("{:.1f}%", 100 * share), std::to_string(part.items()),
                   std::to_string(part.chunks()), fmt::format("{:.3f} s", part.busySeconds()),
                   formatBytes(part.bytesIn()), formatBytes(part.bytesOut())});
        if (!part.lost().empty())
            notes += fmt::format("Lost {} ({}): {}\n", device.name(), device.worker(), part.lost());
        else if (!part.leftOut().empty())
            notes += fmt::format("Left out {} ({}): {}\n", device.name(), device.worker(), part.leftOut());
    }
    if (const Report& report = outcome.report; report.rollbacks() != 0)
        notes +=
            fmt::format("Returns to a checkpoint: {}; jobs begun again: {}\n", report.rollbacks(), report.redoneJobs());
    notes += trafficText(outcome) + roundsText(outcome);
    if (outcome.checks != 0)
        notes += fmt::format("Checks passed: {}\n", outcome.checks);
    notes += fmt::format("Finished in {:.3f} s\n", outcome.seconds);
    for (const std::string& path : outcome.files == 0 ? outcome.saved : std::vector<std::string>())
        notes += fmt::format("Saved {}\n", path);
    return table.text() + notes;
}

std::string outcomeJson(const Outcome& outcome) {
    Array devices;
    for (const DeviceReport& part : outcome.report.devices()) {
        Object object = identity(part.device());
        object.set("items", part.items()).set("chunks", part.chunks()).set("busy_seconds", part.busySeconds());
        object.set("bytes_in", part.bytesIn()).set("bytes_out", part.bytesOut());
        object.set("bytes_from_client", part.bytesFromClient()).set("bytes_to_client", part.bytesToClient());
        object.set("bytes_repartitioned", part.bytesRepartitioned());
        const auto periodic = outcome.periodicBytes.find(devices.size());
        object.set("bytes_periodic_saves", periodic != outcome.periodicBytes.end() ? periodic->second : 0);
        if (!part.leftOut().empty())
            object.set("left_out", part.leftOut());
        if (!part.lost().empty())
            object.set("lost", part.lost());
        devices.add(object);
    }
    Array saved;
    for (const std::string& path : outcome.saved)
        saved.add(path);
    Object root(Poco::JSON_PRESERVE_KEY_ORDER);
    root.set("seconds", outcome.seconds).set("rounds", outcome.rounds);
    if (outcome.resumedAfter)
        root.set("resumed_after", *outcome.resumedAfter);
    if (outcome.files != 0) {
        Object skipped;
        for (const auto& [file, error] : outcome.skipped)
            skipped.set(file, error);
        root.set("files", outcome.files).set("skipped", skipped);
    }
    if (outcome.until)
        root.set("until_met", outcome.until->met);
    root.set("checks", outcome.checks).set("periodic_saves", outcome.periodicSaves);
    root.set("checkpoints", outcome.report.checkpoints()).set("rollbacks", outcome.report.rollbacks());
    root.set("redone_jobs", outcome.report.redoneJobs());
    return textOf(root.set("devices", devices).set("saved", saved));
}

} // namespace jcl::cli
