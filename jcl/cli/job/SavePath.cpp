#include <jcl/cli/job/SavePath.h>

#include <Poco/String.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

namespace jcl::cli {

SavePath::SavePath(const std::string& path, std::size_t mostRounds)
    : _folder(path.substr(0, path.rfind('/') + 1)), _digits(std::to_string(mostRounds).size()) {
    constexpr std::string_view mark = "{round}";
    std::size_t start = _folder.size();
    for (std::size_t at = 0; (at = path.find(mark, start)) != std::string::npos; start = at + mark.size())
        _pieces.push_back(path.substr(start, at - start));
    _pieces.push_back(path.substr(start));
}

void SavePath::replace(const std::string& mark, const std::string& text) {
    Poco::replaceInPlace(_folder, mark, text);
    for (std::string& piece : _pieces)
        Poco::replaceInPlace(piece, mark, text);
}

std::string SavePath::after(std::size_t rounds) const {
    return fmt::format("{}{}", _folder, fmt::join(_pieces, fmt::format("{:0{}}", rounds, _digits)));
}

bool SavePath::includes(const std::string& path) const {
    const std::filesystem::path other = std::filesystem::absolute(path);
    std::error_code missing;
    return hasName(other.filename()) && std::filesystem::equivalent(other.parent_path(), _folder + ".", missing);
}

std::vector<std::string> SavePath::existing() const {
    std::vector<std::string> paths;
    std::error_code unlisted;
    if (_pieces.size() == 1 && std::filesystem::exists(after(0), unlisted))
        paths.push_back(after(0));
    if (_pieces.size() > 1)
        for (const auto& entry : std::filesystem::directory_iterator(_folder + ".", unlisted))
            if (const std::string name = entry.path().filename(); hasName(name))
                paths.push_back(_folder + name);
    return paths;
}

bool SavePath::hasName(const std::string& name) const {
    if (_pieces.size() == 1)
        return name == _pieces[0];
    const std::string number = name.substr(std::min(_pieces[0].size(), name.size()), _digits);
    return number.size() == _digits && number.find_first_not_of("0123456789") == std::string::npos &&
           name == fmt::to_string(fmt::join(_pieces, number));
}

} // namespace jcl::cli
