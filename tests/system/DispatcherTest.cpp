#include <jcl/engine/Dispatcher.h>

#include <gmock/gmock.h>

namespace jcl::engine {
namespace {

using testing::ElementsAre;

class RecordingLink final : public Link {
public:
    void start(Listener /*listener*/) override {}
    void send(protocol::Batch batch) override {
        for (const protocol::Instruction& instruction : batch.instructions)
            sent.push_back(instruction.id.value);
    }
    void close() override {}

    std::vector<std::uint64_t> sent;
};

TEST(Dispatcher, HoldsNoShortLaunchBehindInstructionsThatMayWaitForIt) {
    const protocol::DeviceId first{0};
    const protocol::DeviceId second{1};
    const auto link = std::make_shared<RecordingLink>();
    Dispatcher dispatcher(false);
    dispatcher.addLink(std::make_shared<RecordingLink>());
    dispatcher.addLink(link);
    protocol::Launch brief{};
    brief.expectedSeconds = 1e-6;
    dispatcher.add({{1}, first, {}, brief});
    dispatcher.add({{2}, second, {protocol::InstructionId{1}}, brief});
    for (std::uint64_t id = 3; id < 6; ++id)
        dispatcher.add({{id}, second, {}, protocol::Receive{}});
    dispatcher.dispatch(true);
    EXPECT_THAT(link->sent, ElementsAre(3, 4, 5));

    dispatcher.ended(first, {1});
    dispatcher.dispatch(false);
    EXPECT_THAT(link->sent, ElementsAre(3, 4, 5, 2));
}

} // namespace
} // namespace jcl::engine
