#include <jcl/worker/WorkerSettings.h>

#include <jcl/protocol/Message.h>
#include <transport/Error.h>

#include <Poco/NumberParser.h>
#include <Poco/String.h>

#include <algorithm>

namespace jcl::worker {
namespace {

transport::Address addressOf(const settings::Settings& settings, const char* name, const std::string& text,
                             std::uint16_t port) {
    try {
        return transport::Address::parse(text, port).resolved();
    } catch (const transport::Error& error) {
        settings.reject(name, std::string("an address of this machine, but ") + error.what());
    }
}

std::optional<transport::Address> httpOf(const settings::Settings& settings) {
    const std::string& text = settings.text("http");
    if (Poco::icompare(text, "off") == 0)
        return std::nullopt;
    const bool isOn = text.empty() || Poco::icompare(text, "on") == 0;
    const bool isPort = text.find_first_not_of("0123456789") == std::string::npos;
    return addressOf(settings, "http",
                     isOn     ? "127.0.0.1"
                     : isPort ? "127.0.0.1:" + text
                              : text,
                     protocol::defaultPort - 1);
}

transport::PortRange portsOf(const settings::Settings& settings, unsigned own) {
    const std::string& text = settings.text("ports");
    unsigned first = own == 0 || own == UINT16_MAX ? 0 : own + 1;
    unsigned last = first == 0 ? 0 : std::min<unsigned>(own + 500, UINT16_MAX);
    const std::size_t dash = text.find('-');
    if (!text.empty() &&
        (dash == std::string::npos || !Poco::NumberParser::tryParseUnsigned(text.substr(0, dash), first) ||
         !Poco::NumberParser::tryParseUnsigned(text.substr(dash + 1), last) || first == 0 || last <= first ||
         last > UINT16_MAX))
        settings.reject("ports", "a range of at least two ports, such as 7421-7920");
    return {static_cast<std::uint16_t>(first), static_cast<std::uint16_t>(last)};
}

} // namespace

WorkerSettings::WorkerSettings(const settings::Settings& settings)
    : address(addressOf(settings, "listen", settings.text("listen"), protocol::defaultPort)),
      ports(portsOf(settings, address.port)), encryption(settings.encryption()), sharesMemory(settings.sharesMemory()),
      cacheFolder(settings.cacheFolder()), nice(static_cast<int>(settings.number("nice", 0, 19))),
      memoryLimit(settings.memoryLimit()), logsClients(settings.isOn("log-clients")), http(httpOf(settings)) {}

} // namespace jcl::worker
