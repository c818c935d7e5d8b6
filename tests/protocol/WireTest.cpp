#include <jcl/protocol/Wire.h>
#include <tests/support/Expect.h>

#include <random>

namespace jcl::protocol {
namespace {

using Encoded = std::vector<std::byte>;

Encoded sampleBatch() {
    const Launch launch{{7},
                        1,
                        {2, {64, 48, 1}, {8, 4, 0}, {8, 8, 1}},
                        {8, 16},
                        {{.value = std::string("\0\1", 2)}, {.kind = LaunchArgument::Kind::Window, .window = {3}}},
                        0.25};
    const auto source = std::make_shared<const ProgramSource>(
        ProgramSource{.id = {UINT64_MAX}, .units = {{{{"text", {"A=1\n"}}}, "-w"}}});
    return encode(Batch{{{{1}, {}, {}, Build{source}},
                         {{2}, {}, {{1}}, launch},
                         {{3}, {}, {}, Fill{{3}, {0, 9}, "ab"}},
                         {{4}, {}, {}, ConnectPeer{{1}, {"::1", {80, 81}}, 2}},
                         {{5}, {}, {}, Receive{{3}, {0, 9}, {1}, {6}}}},
                        {{2}}});
}

Encoded withTail(const Message& message, std::size_t dropped, std::initializer_list<int> added) {
    Encoded bytes = encode(message);
    bytes.resize(bytes.size() - dropped);
    for (const int byte : added)
        bytes.push_back(static_cast<std::byte>(byte));
    return bytes;
}

TEST(Wire, GivesBackWhatWentIn) {
    const auto batch = std::get<Batch>(decode(sampleBatch()));
    EXPECT_EQ(encode(batch), sampleBatch());
    EXPECT_EQ(std::get<Build>(batch.instructions.at(0).operation).source->id.value, UINT64_MAX);
    const auto& launch = std::get<Launch>(batch.instructions.at(1).operation);
    EXPECT_EQ(launch.range.offset[1], 4U);
    EXPECT_EQ(launch.arguments.at(0).value, std::string("\0\1", 2));
    EXPECT_EQ(launch.expectedSeconds, 0.25);
}

TEST(Wire, RefusesEveryTruncationAndAnythingLeftOver) {
    Encoded bytes = sampleBatch();
    for (std::size_t size = 0; size < bytes.size(); ++size)
        EXPECT_THROW(decode(std::span(bytes).first(size)), WireError) << size;
    bytes.emplace_back();
    EXPECT_ERROR(decode(bytes), WireError, "past its end");
}

TEST(Wire, RefusesLengthsEnumsAndBoolsOutOfRange) {
    for (const Message& message : {Message(Refusal()), Message(DeviceList())}) {
        EXPECT_THROW(decode(withTail(message, 1, {0x80, 0x80, 0x80, 0x80, 0x08})), WireError);
        EXPECT_THROW(decode(withTail(message, 1, {0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x10})), WireError);
    }
    EXPECT_NO_THROW(decode(withTail(DeviceList{{DeviceInfo()}}, 1, {3})));
    EXPECT_THROW(decode(withTail(DeviceList{{DeviceInfo()}}, 1, {4})), WireError);
    const Encoded off = encode(Hello());
    Encoded on = encode(Hello{.encryptAll = true});
    *std::ranges::mismatch(on, off).in1 = std::byte{2};
    EXPECT_ERROR(decode(on), WireError, "out of range");
    EXPECT_THROW(decode(withTail(ListDevices(), 1, {std::variant_size_v<Message>})), WireError);
}

TEST(Wire, RefusesANumberBeyond64Bits) {
    const auto endingIn = [](int last) {
        return withTail(Describe(), 1, {0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, last});
    };
    EXPECT_EQ(std::get<Describe>(decode(endingIn(1))).device, std::uint64_t{1} << 63);
    EXPECT_ERROR(decode(endingIn(2)), WireError, "out of range");
}

TEST(Wire, NeverCarriesAPointerOfTheClient) {
    Launch launch;
    std::byte memory{};
    launch.arguments.push_back({.kind = LaunchArgument::Kind::ClientMemory, .host = &memory, .shared = {{0, 9}, 5}});
    const auto batch = std::get<Batch>(decode(encode(Batch{{{{1}, {}, {}, launch}}, {}})));
    const LaunchArgument& argument = std::get<Launch>(batch.instructions.at(0).operation).arguments.at(0);
    EXPECT_EQ(argument.host, nullptr);
    EXPECT_EQ(argument.shared.offset, 5U);
}

TEST(Wire, NamesAnotherVersion) {
    Encoded bytes = encode(ListDevices());
    bytes[4] = std::byte{99};
    EXPECT_ERROR(decode(bytes), VersionError, "protocol version 99");
}

TEST(Wire, MeetsDamageWithAnErrorOrAMessageNoLonger) {
    std::mt19937 random(1);
    for (int round = 0; round < 5000; ++round) {
        Encoded bytes = sampleBatch();
        for (int i = 0; i < 3; ++i)
            bytes[8 + (random() % (bytes.size() - 8))] = static_cast<std::byte>(random());
        try {
            EXPECT_LE(encode(decode(bytes)).size(), bytes.size());
        } catch (const WireError&) {
            continue;
        }
    }
}

} // namespace
} // namespace jcl::protocol
