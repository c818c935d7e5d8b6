#include <jcl/settings/DeviceFilter.h>

#include <Poco/Environment.h>
#include <Poco/NumberParser.h>
#include <Poco/String.h>
#include <Poco/StringTokenizer.h>
#include <fmt/format.h>

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

namespace jcl::settings {
namespace {

/// The likely reason, if any, why no device shows: drivers fail silently if they cannot load or write their cache.
std::string driversObstacle() {
    const std::string cache = Poco::Environment::get(
        "POCL_CACHE_DIR", Poco::Environment::get("XDG_CACHE_HOME", Poco::Environment::get("HOME", "") + "/.cache"));
    std::error_code failure;
    std::filesystem::create_directories(cache, failure);
    constexpr std::size_t descriptorsToLoad = 4;
    std::vector<int> files;
    while (!failure && files.size() < descriptorsToLoad) {
        std::string name = cache + "/jcl-XXXXXX";
        if (files.emplace_back(mkostemp(name.data(), O_CLOEXEC)) < 0 || unlink(name.c_str()) != 0 ||
            write(files.back(), "", 1) != 1)
            failure.assign(errno, std::generic_category());
    }
    std::ranges::for_each(files, close);
    if (failure == std::errc::too_many_files_open)
        return "this process may open too few files (see `ulimit -n`)";
    return failure ? fmt::format("drivers cannot write to the cache folder {}: {}", cache, failure.message()) : "";
}

} // namespace

DeviceFilter::DeviceFilter(const Settings& settings) : _text(settings.text("devices")) {
    const auto& types = protocol::deviceTypeNames;
    using Poco::StringTokenizer;
    for (const std::string& term :
         StringTokenizer(Poco::toLower(_text), ",", StringTokenizer::TOK_TRIM | StringTokenizer::TOK_IGNORE_EMPTY)) {
        const std::size_t sign = term.find('=');
        const std::string kind = sign == std::string::npos ? "type" : Poco::trim(term.substr(0, sign));
        const std::string value = Poco::trim(term.substr(sign + 1));
        const std::size_t slash = value.find('/');
        const auto* type = std::ranges::find(types, value);
        unsigned index = 0;
        unsigned count = 0;
        if (term == "doubles")
            _doubles = true;
        else if (kind == "type" && type != types.end())
            _types.push_back(static_cast<DeviceType>(type - types.begin()));
        else if (kind == "vendor" && !value.empty())
            _vendors.push_back(value);
        else if (kind == "host" && !value.empty())
            _hosts.push_back(value);
        else if (kind == "count" && Poco::NumberParser::tryParseUnsigned(value, count) && count > 0)
            _count = count;
        else if (kind == "share" && Poco::NumberParser::tryParseUnsigned(value.substr(0, slash), index) &&
                 Poco::NumberParser::tryParseUnsigned(value.substr(slash + 1), count) && index < count)
            share(index, count);
        else if (term != "all")
            settings.reject("devices",
                            fmt::format("gpu, cpu, accelerator, other, all, vendor=TEXT, host=NAME, doubles, "
                                        "share=I/N or count=N, and not '{}'",
                                        term));
    }
}

bool DeviceFilter::passes(const protocol::DeviceInfo& device) const {
    const auto any = [](const auto& terms, const auto& matches) {
        return terms.empty() || std::ranges::any_of(terms, matches);
    };
    const std::string maker = Poco::toLower(device.vendor + " " + device.driver);
    const std::string worker = Poco::toLower(device.worker);
    return (device.doubles || !_doubles) && any(_types, [&](DeviceType type) { return type == device.type; }) &&
           any(_vendors, [&](const std::string& vendor) { return maker.find(vendor) != std::string::npos; }) &&
           any(_hosts, [&](const std::string& host) {
               return host == Poco::toLower(device.host) || host == worker || worker.starts_with(host + ":");
           });
}

std::vector<std::size_t> DeviceFilter::select(const std::vector<protocol::DeviceInfo>& devices) const {
    std::vector<std::size_t> chosen;
    for (std::size_t i = 0, shared = 0; i < devices.size(); ++i) {
        if (passes(devices[i]) && (devices[i].type == DeviceType::Cpu || shared++ % _share.second == _share.first))
            chosen.push_back(i);
    }
    std::ranges::stable_sort(chosen, {}, [&](std::size_t i) { return devices[i].type; });
    chosen.resize(std::min(chosen.size(), _count));
    return chosen;
}

std::string DeviceFilter::explainEmpty(const std::vector<protocol::DeviceInfo>& devices) const {
    if (const std::string obstacle = devices.empty() ? driversObstacle() : ""; !obstacle.empty())
        return "no OpenCL device was found, and the likely cause is that " + obstacle;
    if (devices.empty())
        return "no OpenCL device was found: install your GPU's OpenCL driver, or for the CPU PoCL "
               "(`apt install pocl-opencl-icd`)";
    std::vector<std::string> labels;
    std::ranges::transform(devices, std::back_inserter(labels), &protocol::DeviceInfo::label);
    return fmt::format("no device passes the filter '{}'; there are: {}", _text, fmt::join(labels, "; "));
}

} // namespace jcl::settings
