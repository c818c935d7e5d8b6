#include <jcl/engine/Dispatcher.h>

#include <gmock/gmock.h>

namespace jcl::engine {
namespace {

using testing::ElementsAre;

class RecordingLink final : public Link {
public:
    explicit RecordingLink(std::vector<std::uint64_t>& sent) : _sent(sent) {}

    void start(Listener /*listener*/) override {}
    void send(protocol::Batch batch) override {
        for (const protocol::Instruction& instruction : batch.instructions)
            _sent.push_back(instruction.id.value);
    }
    void close() override {}

private:
    std::vector<std::uint64_t>& _sent;
};

TEST(Dispatcher, HoldsNoShortLaunchBehindInstructionsThatMayWaitForIt) {
    const protocol::DeviceId first{0};
    const protocol::DeviceId second{1};
    std::vector<std::uint64_t> toFirst;
    std::vector<std::uint64_t> toSecond;
    Dispatcher dispatcher(false);
    dispatcher.addLink(std::make_shared<RecordingLink>(toFirst), true);
    dispatcher.addLink(std::make_shared<RecordingLink>(toSecond), true);
    protocol::Launch brief{};
    brief.expectedSeconds = 1e-6;
    dispatcher.add({{1}, first, {}, brief});
    dispatcher.add({{2}, second, {protocol::InstructionId{1}}, brief});
    for (std::uint64_t id = 3; id < 6; ++id)
        dispatcher.add({{id}, second, {}, protocol::Receive{}});
    dispatcher.dispatch(true);
    EXPECT_THAT(toSecond, ElementsAre(3, 4, 5));

    dispatcher.ended(first, {1});
    dispatcher.dispatch(false);
    EXPECT_THAT(toSecond, ElementsAre(3, 4, 5, 2));
}

TEST(Dispatcher, SendsToFarDevicesBeforeNearOnes) {
    std::vector<std::uint64_t> sent;
    Dispatcher dispatcher(false);
    for (std::uint64_t device = 0; device < 3; ++device) {
        dispatcher.addLink(std::make_shared<RecordingLink>(sent), device != 1);
        dispatcher.add({{10 + device}, protocol::DeviceId{device}, {}, protocol::Launch{}});
    }
    dispatcher.dispatch(true);
    EXPECT_THAT(sent, ElementsAre(11, 10, 12));
}

} // namespace
} // namespace jcl::engine
