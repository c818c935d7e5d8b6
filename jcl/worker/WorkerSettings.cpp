#include <jcl/worker/WorkerSettings.h>

#include <jcl/protocol/Message.h>
#include <transport/Error.h>

#include <Poco/NumberParser.h>

#include <algorithm>

namespace jcl::worker {
namespace {

transport::Address addressOf(const settings::Settings& settings) {
    try {
        return transport::Address::parse(settings.text("listen"), protocol::defaultPort).resolved();
    } catch (const transport::Error& error) {
        settings.reject("listen", std::string("an address of this machine, but ") + error.what());
    }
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
    : address(addressOf(settings)), ports(portsOf(settings, address.port)), encryption(settings.encryption()),
      cacheFolder(settings.cacheFolder()), nice(static_cast<int>(settings.number("nice", 0, 19))),
      memoryLimit(settings.memoryLimit()) {}

} // namespace jcl::worker
