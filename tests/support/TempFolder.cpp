#include <tests/support/TempFolder.h>

#include <fstream>
#include <sstream>

namespace jcl::test {

namespace fs = std::filesystem;

std::string TempFolder::write(const std::string& name, const std::string& text) const {
    const fs::path file = path() / name;
    fs::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << text;
    return file;
}

std::string readFile(const std::string& path) {
    const std::ifstream file(path, std::ios::binary);
    if (!file)
        throw std::system_error(errno, std::generic_category(), path);
    return (std::ostringstream() << file.rdbuf()).str();
}

} // namespace jcl::test
