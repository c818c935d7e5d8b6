#include <tests/support/Expect.h>
#include <tests/support/TempFolder.h>
#include <transport/Address.h>
#include <transport/Error.h>
#include <transport/Key.h>

namespace jcl::transport {
namespace {

namespace fs = std::filesystem;

class KeyFile : public testing::Test {
protected:
    [[nodiscard]] Key loadText(const std::string& text, fs::perms mode = fs::perms::owner_read) const {
        fs::remove(folder.path() / "key");
        const std::string path = folder.write("key", text);
        fs::permissions(path, mode);
        return Key::load(path);
    }

    const test::TempFolder folder;
    const std::string version1 = test::readFile(JCL_SOURCE_DIR "/tests/transport/fixtures/version1.key");
};

TEST_F(KeyFile, OfVersion1OpensWithItsFingerprint) {
    const Key key = loadText(version1);
    EXPECT_EQ(key.secret().back(), 31);
    EXPECT_EQ(key.fingerprint(), "b897d1a2540b5359");
}

TEST_F(KeyFile, SurvivesAnEditor) {
    const std::string line = version1.substr(0, version1.size() - 1);
    for (const std::string& text : {line, line + "\r\n", "\xEF\xBB\xBF" + version1, "\n  " + line + "  \n\n"})
        EXPECT_EQ(loadText(text).secret(), loadText(version1).secret());
}

TEST_F(KeyFile, ThatIsWrongIsRefusedWithTheCause) {
    EXPECT_ERROR((void)loadText(""), Error, "not a JCL key file");
    EXPECT_ERROR((void)loadText(version1.substr(0, 40)), Error, "damaged");
    EXPECT_ERROR((void)loadText(version1 + version1), Error, "damaged");
    EXPECT_ERROR((void)loadText("jcl-key-2 00"), Error, "format");
    EXPECT_ERROR((void)loadText(version1, fs::perms::owner_read | fs::perms::others_read), Error, "chmod 600");
    EXPECT_ERROR(Key::load(folder.path() / "none"), Error, "No such file");
}

TEST_F(KeyFile, IsPrivateAndNeverReplaced) {
    const std::string path = folder.path() / "new" / "key";
    const Key first = Key::generate();
    EXPECT_TRUE(first.save(path));
    EXPECT_FALSE(Key::generate().save(path));
    EXPECT_EQ(Key::load(path).secret(), first.secret());
    EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST(Addresses, AreReadInEveryForm) {
    EXPECT_EQ(Address::parse("node1", 7420).text(), "node1:7420");
    EXPECT_EQ(Address::parse("node-2.lab:7500", 7420).text(), "node-2.lab:7500");
    EXPECT_EQ(Address::parse("[::1]:80", 7420).host, "::1");
    EXPECT_TRUE(Address::parse("localhost", 1).resolved().isLoopback());
    EXPECT_FALSE(Address::parse("0.0.0.0", 1).isLoopback());
    for (const char* wrong : {"", "a:", "a:65536", "a:b", "tcp://a:1", "a b", "a;b"})
        EXPECT_ERROR(Address::parse(wrong, 1), Error, "is not an address");
}

} // namespace
} // namespace jcl::transport
