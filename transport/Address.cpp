#include <transport/Address.h>

#include <transport/Error.h>

#include <Poco/Exception.h>
#include <Poco/Net/DatagramSocket.h>
#include <Poco/Net/SocketAddress.h>
#include <Poco/NumberParser.h>
#include <Poco/RegularExpression.h>
#include <fmt/format.h>

namespace jcl::transport {

Address Address::parse(const std::string& text, std::uint16_t defaultPort) {
    static const auto& form = *new Poco::RegularExpression(R"(^(\[[0-9A-Fa-f:.]+\]|[\w.-]+)(?::(\d{1,5}))?$)");
    std::vector<std::string> parts;
    form.split(text, parts);
    const unsigned port = parts.size() > 2 ? Poco::NumberParser::parseUnsigned(parts[2]) : defaultPort;
    if (parts.empty() || port > UINT16_MAX)
        throw Error(fmt::format("'{}' is not an address: write HOST or HOST:PORT, with a port up to 65535", text));
    const std::string& host = parts[1];
    return {host.front() == '[' ? host.substr(1, host.size() - 2) : host, static_cast<std::uint16_t>(port)};
}

Address Address::resolved() const {
    try {
        return {Poco::Net::SocketAddress(host, port).host().toString(), port};
    } catch (const Poco::Exception&) {
        throw Error(fmt::format("the host name '{}' is unknown", host));
    }
}

bool Address::isLoopback() const {
    constexpr std::string_view mapped = "::ffff:";
    Poco::Net::IPAddress ip;
    return Poco::Net::IPAddress::tryParse(host.starts_with(mapped) ? host.substr(mapped.size()) : host, ip) &&
           ip.isLoopback();
}

bool Address::isOwn() const {
    try {
        const Poco::Net::DatagramSocket bound(Poco::Net::SocketAddress(host, 0));
        return true;
    } catch (const Poco::Exception&) {
        return false;
    }
}

std::string Address::text() const {
    return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

} // namespace jcl::transport
