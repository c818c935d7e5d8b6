#include <jcl/system/CacheFile.h>

#include <fmt/core.h>

#include <unistd.h>

#include <fstream>
#include <map>
#include <sstream>

namespace jcl::system {
namespace {

namespace fs = std::filesystem;

void prune(const fs::path& folder) {
    constexpr std::size_t limit = 1000;
    std::error_code ignored;
    std::multimap<fs::file_time_type, fs::path> files;
    for (const fs::directory_entry& file : fs::directory_iterator(folder, ignored))
        files.emplace(file.last_write_time(ignored), file.path());
    for (; files.size() > limit; files.erase(files.begin()))
        fs::remove(files.begin()->second, ignored);
}

} // namespace

std::string readCached(const fs::path& path) {
    return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

void saveCached(const fs::path& path, const std::string& bytes) {
    std::error_code ignored;
    const bool fresh = !fs::exists(path, ignored);
    fs::create_directories(path.parent_path(), ignored);
    const fs::path draft = fmt::format("{}.{}", path.string(), gettid());
    if (std::ofstream(draft, std::ios::binary) << bytes << std::flush)
        fs::rename(draft, path, ignored);
    fs::remove(draft, ignored);
    if (fresh)
        prune(path.parent_path());
}

} // namespace jcl::system
