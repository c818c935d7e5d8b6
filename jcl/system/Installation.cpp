#include <jcl/system/Installation.h>

#include <jcl/Error.h>
#include <jcl/system/ChildProcess.h>

#include <fmt/core.h>

#include <filesystem>

#include <dlfcn.h>
#include <link.h>

namespace jcl::system {
namespace {

namespace fs = std::filesystem;

fs::path ownFolder() {
    Dl_info info;
    link_map* module = nullptr;
    dladdr1(reinterpret_cast<void*>(&ownFolder), &info, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP);
    return fs::weakly_canonical(*module->l_name != '\0' ? module->l_name : ownProgram()).parent_path();
}

// At load time: the path may be relative, and the application may chdir.
const fs::path& homeFolder = *new fs::path(ownFolder());

std::string findInstalled(const std::string& name, std::initializer_list<const char*> folders) {
    for (const char* folder : folders) {
        if (const fs::path path = (homeFolder / folder / name).lexically_normal(); fs::exists(path))
            return path;
    }
    throw Error(fmt::format("{} is missing from the installation of JCL at {}", name, homeFolder.string()));
}

} // namespace

std::string installedProgram(const std::string& name) {
    return findInstalled(name, {".", "../bin", "../../bin"});
}

std::string installedLibrary(const std::string& name) {
    return findInstalled(name, {"../lib", "../" JCL_LIBRARY_FOLDER});
}

} // namespace jcl::system
