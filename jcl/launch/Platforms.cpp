#include <jcl/launch/Platforms.h>

#include <jcl/Error.h>
#include <jcl/system/CacheFile.h>
#include <jcl/system/Installation.h>

#include <Poco/Environment.h>
#include <Poco/Glob.h>
#include <Poco/String.h>
#include <Poco/StringTokenizer.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <span>

namespace jcl::launch {
namespace {

using Poco::Environment;

const auto& loaderVariables = *new std::array<std::string, 2>{"OCL_ICD_VENDORS", "OCL_ICD_FILENAMES"};
constexpr const char* hiddenPrefix = "JCL_HIDDEN_";
constexpr const char* inWorker = "JCL_IN_WORKER";

} // namespace

/// Points the loader at a folder, since loaders differ in which variables may name a library. The folder is in the
/// cache, because a temporary folder would be left behind when mpirun kills a rank.
void useJclOnly(const std::string& cacheFolder) {
    const std::string entry = system::installedLibrary("libjcl-opencl.so") + "\n";
    const std::filesystem::path folder =
        std::filesystem::absolute(cacheFolder) / "vendors" / std::to_string(std::hash<std::string>()(entry)) / "";
    if (system::readCached(folder / "jcl.icd") != entry)
        system::saveCached(folder / "jcl.icd", entry);
    if (system::readCached(folder / "jcl.icd") != entry)
        throw Error("cannot write to the cache folder " + cacheFolder + "; name another with --cache");
    for (const std::string& name : vendorsAreHidden() ? std::span<const std::string>() : loaderVariables)
        Environment::set(hiddenPrefix + name, Environment::get(name, ""));
    Environment::set(loaderVariables[0], folder);
    unsetenv(loaderVariables[1].c_str());
}

bool vendorsAreHidden() {
    return Environment::has(hiddenPrefix + loaderVariables[0]);
}

std::vector<std::string> hiddenDrivers() {
    const Poco::StringTokenizer named(Environment::get(hiddenPrefix + loaderVariables[1], ""), ":",
                                      Poco::StringTokenizer::TOK_IGNORE_EMPTY);
    std::vector<std::string> libraries(named.begin(), named.end());
    const std::filesystem::path usual = "/etc/OpenCL/vendors";
    const std::filesystem::path vendors = Environment::get(hiddenPrefix + loaderVariables[0], "");
    std::set<std::string> files;
    if (vendors.empty() || std::filesystem::is_directory(vendors))
        Poco::Glob::glob((vendors.empty() ? usual : vendors).string() + "/*.icd", files);
    else if (vendors.extension() == ".icd")
        files.insert(std::filesystem::exists(usual / vendors) ? usual / vendors : vendors);
    else
        libraries.push_back(vendors);
    for (const std::string& file : files) {
        if (std::string line; std::getline(std::ifstream(file), line))
            libraries.push_back(Poco::trim(line));
    }
    return libraries;
}

void useVendorsOnly() {
    Environment::set(inWorker, "1");
    if (!vendorsAreHidden())
        return;
    for (const std::string& name : loaderVariables) {
        if (const std::string value = Environment::get(hiddenPrefix + name, ""); value.empty())
            unsetenv(name.c_str());
        else
            Environment::set(name, value);
    }
}

bool isJclPlatformOff() {
    return Environment::has(inWorker);
}

} // namespace jcl::launch
