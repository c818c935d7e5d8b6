#include <jcl/system/CacheFile.h>

#include <fmt/core.h>

#include <sys/stat.h>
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

void makeCacheFolder(const fs::path& folder) {
    fs::path part;
    for (const fs::path& step : folder)
        mkdir((part /= step).c_str(), S_IRWXU);
}

std::string readCached(const fs::path& path) {
    return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

void saveCached(const fs::path& path, const std::string& bytes) {
    std::error_code ignored;
    const bool fresh = !fs::exists(path, ignored);
    makeCacheFolder(path.parent_path());
    fs::permissions(path.parent_path(), fs::perms::owner_all, ignored); // it may predate this call
    const fs::path draft = fmt::format("{}.{}", path.string(), gettid());
    if (std::ofstream(draft, std::ios::binary) << bytes << std::flush)
        fs::rename(draft, path, ignored);
    fs::remove(draft, ignored);
    if (fresh)
        prune(path.parent_path());
}

} // namespace jcl::system
