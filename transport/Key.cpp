#include <transport/Key.h>

#include <transport/Error.h>

#include <Poco/SHA2Engine.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sys/random.h>
#include <unistd.h>

namespace jcl::transport {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view formatName = "jcl-key-";
constexpr std::string_view formatVersion = "1";

std::string hexadecimal(const Key::Secret& secret) {
    return fmt::format("{:02x}", fmt::join(secret, ""));
}

} // namespace

Key Key::generate() {
    Secret secret{};
    if (getentropy(secret.data(), secret.size()) != 0)
        throw Error(fmt::format("cannot make a key: {}", std::strerror(errno)));
    return Key(secret);
}

Key Key::load(const std::string& path) {
    std::ifstream file(path);
    if (!file)
        throw Error(fmt::format("cannot read the key file {}: {}{}", path, std::strerror(errno),
                                errno == EACCES ? "; `chown` must give it to the user who runs this program" : ""));

    std::string tag;
    std::string digits;
    std::string rest;
    file.width(32);
    file >> tag;
    file.width(128);
    file >> digits;
    file.width(1);
    file >> rest;
    if (tag.starts_with("\xEF\xBB\xBF"))
        tag.erase(0, 3);
    if (!tag.starts_with(formatName))
        throw Error(fmt::format("{} is not a JCL key file; `jcl keygen` makes one", path));
    if (tag.substr(formatName.size()) != formatVersion)
        throw Error(fmt::format("the key file {} is of a format that this version of JCL does not know", path));

    Secret secret{};
    bool whole = digits.size() == 2 * secret.size() && rest.empty();
    for (std::size_t i = 0; whole && i < secret.size(); ++i) {
        const char* pair = digits.data() + (2 * i);
        whole = std::from_chars(pair, pair + 2, secret[i], 16).ptr == pair + 2;
    }
    if (!whole)
        throw Error(fmt::format("the key file {} is damaged; copy it again", path));
    if ((fs::status(path).permissions() & (fs::perms::group_all | fs::perms::others_all)) != fs::perms::none)
        throw Error(fmt::format("other users can open the key file {0}; run `chmod 600 {0}`", path));
    return Key(secret);
}

bool Key::save(const std::string& path) const {
    const auto failure = [&](const std::string& cause) {
        return Error(fmt::format("cannot write the key file {}: {}", path, cause));
    };
    std::error_code error;
    fs::create_directories(fs::absolute(path).parent_path(), error);
    if (error)
        throw failure(error.message());

    // mkstemp gives mode 0600, and link never replaces: of two programs that race, one wins and both use its key.
    std::string draft = path + ".XXXXXX";
    const int file = mkstemp(draft.data());
    if (file < 0)
        throw failure(std::strerror(errno));
    const std::string text = fmt::format("{}{} {}\n", formatName, formatVersion, hexadecimal(_secret));
    const bool saved = write(file, text.data(), text.size()) == std::ssize(text) && fsync(file) == 0 &&
                       link(draft.c_str(), path.c_str()) == 0;
    const int cause = errno;
    close(file);
    unlink(draft.c_str());
    if (!saved && cause != EEXIST)
        throw failure(std::strerror(cause));
    return saved;
}

std::string Key::fingerprint() const {
    return hexadecimal(derive("fingerprint")._secret).substr(0, 16);
}

Key Key::derive(std::string_view purpose) const {
    Poco::SHA2Engine hash(Poco::SHA2Engine::SHA_512);
    hash.update(_secret.data(), _secret.size());
    hash.update(purpose.data(), purpose.size());
    Secret derived{};
    std::copy_n(hash.digest().begin(), derived.size(), derived.begin());
    return Key(derived);
}

} // namespace jcl::transport
