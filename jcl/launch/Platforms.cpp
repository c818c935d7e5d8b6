#include <jcl/launch/Platforms.h>

#include <jcl/system/Installation.h>

#include <Poco/Environment.h>
#include <Poco/Glob.h>
#include <Poco/String.h>
#include <Poco/StringTokenizer.h>

#include <array>
#include <filesystem>
#include <fstream>

namespace jcl::launch {
namespace {

using Poco::Environment;

const std::array<std::string, 2> loaderVariables{"OCL_ICD_VENDORS", "OCL_ICD_FILENAMES"};
const std::string hiddenPrefix = "JCL_HIDDEN_";
const std::string inWorker = "JCL_IN_WORKER";

} // namespace

/// ocl-icd takes a library in the first variable, and the Khronos loader in the second. A folder with an .icd file
/// would outlast a rank that mpirun kills.
void useJclOnly() {
    const std::string driver = system::installedLibrary("libjcl-opencl.so");
    const bool hidden = vendorsAreHidden();
    for (const std::string& name : loaderVariables) {
        if (!hidden)
            Environment::set(hiddenPrefix + name, Environment::get(name, ""));
        Environment::set(name, driver);
    }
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

bool servesVendors() {
    return Environment::has(inWorker);
}

} // namespace jcl::launch
