#include <tests/cluster/Sshd.h>

#include <fmt/core.h>

namespace jcl::test {

Sshd::Sshd(const Network& network, const std::string& temporary) {
    const std::string key = _folder.path() / "key";
    EXPECT_EQ(runCommand({"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key}).status, 0);
    std::string variables = "TMPDIR=" + temporary;
    for (const char* name : {"XDG_CONFIG_HOME", "XDG_CONFIG_DIRS", "XDG_CACHE_HOME", "OCL_ICD_VENDORS"})
        variables += std::getenv(name) != nullptr ? fmt::format(" {}={}", name, std::getenv(name)) : "";
    const std::string settings = _folder.write(
        "sshd_config",
        fmt::format("HostKey {0}\nAuthorizedKeysFile {0}.pub\nStrictModes no\nPidFile none\nLogLevel ERROR\n"
                    "SetEnv {1}\n",
                    key, variables));
    _folder.write("ssh_config", fmt::format("IdentityFile {}\nStrictHostKeyChecking no\nUserKnownHostsFile /dev/null\n"
                                            "LogLevel ERROR\nKexAlgorithms curve25519-sha256\n",
                                            key));
    std::filesystem::create_directories("/run/sshd");
    for (const std::size_t host : {1, 2}) {
        {
            const Namespace::Visit visit = network.visit(host);
            _servers.emplace_back(Words{"/usr/bin/unshare", "--uts", "sh", "-c",
                                        R"(hostname "$0"; exec /usr/sbin/sshd -D -e -f "$1")",
                                        fmt::format("host{}", host), settings});
        }
        EXPECT_TRUE(eventually(
            [&] { return runCommand({"ssh", "-F", configuration(), Network::address(host), "true"}).status == 0; }));
    }
}

} // namespace jcl::test
