#include <jcl/launch/NodeConfig.h>

#include <jcl/Error.h>

#include <Poco/JSON/Parser.h>
#include <Poco/Net/NetworkInterface.h>

#include <algorithm>
#include <sstream>

namespace jcl::launch {
namespace {

using Poco::JSON::Object;

std::string lineOf(const Object& object) {
    std::ostringstream text;
    object.stringify(text);
    return text.str() + "\n";
}

template <class Read> auto parsed(const std::string& line, Read read) {
    try {
        return read(*Poco::JSON::Parser().parse(line).extract<Object::Ptr>());
    } catch (const Poco::Exception&) {
        throw Error("this is no message of `jcl launch`");
    }
}

std::vector<std::string> textsIn(const Object& object, const std::string& key) {
    const auto array = object.get(key).extract<Poco::JSON::Array::Ptr>();
    std::vector<std::string> texts;
    std::ranges::transform(*array, std::back_inserter(texts), [](const auto& one) { return one.toString(); });
    return texts;
}

Poco::JSON::Array arrayOf(const std::vector<std::string>& texts) {
    Poco::JSON::Array array;
    for (const std::string& text : texts)
        array.add(text);
    return array;
}

} // namespace

std::string NodeConfig::line() const {
    Object object;
    object.set("key", key);
    object.set("addresses", arrayOf(addresses));
    object.set("flags", arrayOf(flags));
    object.set("gpus_are_granted", gpusAreGranted);
    return lineOf(object);
}

NodeConfig NodeConfig::parse(const std::string& line) {
    return parsed(line, [](const Object& object) {
        return NodeConfig{object.getValue<std::string>("key"), textsIn(object, "addresses"), textsIn(object, "flags"),
                          object.getValue<bool>("gpus_are_granted")};
    });
}

std::string NodeReply::line() const {
    Object object;
    object.set("node", node);
    object.set("worker", worker);
    object.set("failure", failure);
    return lineOf(object);
}

NodeReply NodeReply::parse(const std::string& line) {
    return parsed(line, [](const Object& object) {
        return NodeReply{object.getValue<std::string>("node"), object.getValue<std::string>("worker"),
                         object.getValue<std::string>("failure")};
    });
}

std::vector<std::string> ownAddresses(const std::string& interface) {
    std::vector<std::string> addresses;
    for (const Poco::Net::NetworkInterface& one : Poco::Net::NetworkInterface::list()) {
        const std::string text = one.address().toString();
        if (!one.isLoopback() && (interface.empty() || one.name() == interface))
            addresses.push_back(text.substr(0, text.find('%')));
    }
    std::ranges::stable_partition(addresses, [](const std::string& one) { return one.find(':') == std::string::npos; });
    return addresses;
}

} // namespace jcl::launch
