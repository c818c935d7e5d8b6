#include <jcl/status/Formats.h>

#include <Poco/JSON/Object.h>
#include <Poco/String.h>
#include <Poco/TextConverter.h>
#include <Poco/UTF8Encoding.h>
#include <fmt/core.h>

#include <map>
#include <sstream>

namespace jcl::status {
namespace {

using Poco::JSON::Object;
using protocol::ClientStatus;
using protocol::DeviceStatus;

Object objectOf(const protocol::Activity& activity) {
    Object object(Poco::JSON_PRESERVE_KEY_ORDER);
    object.set("busy_seconds", activity.busySeconds).set("launches", activity.launches);
    object.set("bytes_in", activity.bytesIn).set("bytes_out", activity.bytesOut);
    return object;
}

std::string asLabel(const std::string& text) {
    return '"' + Poco::replace(Poco::replace(printable(text), "\\", "\\\\"), "\"", "\\\"") + '"';
}

} // namespace

std::string printable(const std::string& text) {
    const Poco::UTF8Encoding utf8;
    std::string result;
    Poco::TextConverter(utf8, utf8).convert(text, result, [](int letter) {
        return letter < ' ' || (letter >= 0x7F && letter < 0xA0) ? int{'?'} : letter;
    });
    return result;
}

std::string problemOf(const protocol::WorkerStatus& status) {
    for (const DeviceStatus& device : status.devices) {
        if (!device.failure.empty())
            return device.info.name + ": " + device.failure;
    }
    return status.leaving ? "the worker is stopping" : "";
}

std::string jsonOf(const protocol::WorkerStatus& status) {
    Poco::JSON::Array devices;
    for (const DeviceStatus& device : status.devices) {
        Poco::JSON::Array clients;
        for (const ClientStatus& client : device.clients)
            clients.add(objectOf(client.activity)
                            .set("name", client.name)
                            .set("kernel", client.kernel)
                            .set("queued", client.queued)
                            .set("used_bytes", client.memoryBytes));
        devices.add(objectOf(device.activity)
                        .set("name", device.info.name)
                        .set("type", std::string(protocol::nameOf(device.info.type)))
                        .set("host", device.info.host)
                        .set("compute_units", device.info.computeUnits)
                        .set("memory_bytes", device.info.memoryBytes)
                        .set("used_bytes", device.usedBytes())
                        .set("utilisation", device.utilisation)
                        .set("clients", clients));
    }
    Object object(Poco::JSON_PRESERVE_KEY_ORDER);
    object.set("version", status.release).set("seconds", status.seconds).set("problem", problemOf(status));
    std::ostringstream text;
    object.set("devices", devices).stringify(text);
    return text.str();
}

std::string metricsOf(const protocol::WorkerStatus& status) {
    std::string text;
    const auto begin = [&](std::string_view name, const char* help) {
        text += fmt::format("# HELP jcl_{0} {1}\n# TYPE jcl_{0} {2}\n", name, help,
                            name.ends_with("_total") ? "counter" : "gauge");
    };
    const auto labelsOf = [&](const DeviceStatus& device) {
        return fmt::format(R"(device="{}",name={})", &device - status.devices.data(), asLabel(device.info.name));
    };
    const auto ofDevices = [&](const char* name, const char* help, auto value) {
        begin(name, help);
        for (const DeviceStatus& device : status.devices)
            text += fmt::format("jcl_{}{{{}}} {}\n", name, labelsOf(device), value(device));
    };
    begin("healthy", "Whether the worker can take a client.");
    text += fmt::format("jcl_healthy{{version={}}} {:d}\n", asLabel(status.release), problemOf(status).empty());
    ofDevices("device_clients", "The clients that have an executor.", [](auto& one) { return one.clients.size(); });
    ofDevices("device_utilisation_ratio", "The part of the last second in which launches were queued or running.",
              [](auto& one) { return one.utilisation; });
    ofDevices("device_memory_bytes", "The memory that a client may take.",
              [](auto& one) { return one.info.memoryBytes; });
    ofDevices("device_used_bytes", "The memory that the clients have taken.",
              [](auto& one) { return one.usedBytes(); });
    ofDevices("device_busy_seconds_total", "For how long each client has had launches, added up.",
              [](auto& one) { return one.activity.busySeconds; });
    ofDevices("device_launches_total", "The launches that have been queued.",
              [](auto& one) { return one.activity.launches; });
    ofDevices("device_received_bytes_total", "Data from clients and other devices.",
              [](auto& one) { return one.activity.bytesIn; });
    ofDevices("device_sent_bytes_total", "Data to clients and other devices.",
              [](auto& one) { return one.activity.bytesOut; });

    begin("client_queued_launches", "The launches that a client has queued, by the kernel of its last.");
    for (const DeviceStatus& device : status.devices) {
        std::map<std::string, std::uint64_t> queued; // two clients may have the same name
        for (const ClientStatus& client : device.clients)
            queued[fmt::format("client={},kernel={}", asLabel(client.name), asLabel(client.kernel))] += client.queued;
        for (const auto& [labels, count] : queued)
            text += fmt::format("jcl_client_queued_launches{{{},{}}} {}\n", labelsOf(device), labels, count);
    }
    return text;
}

} // namespace jcl::status
