#include <jcl/plan/policy/Suitability.h>

#include <gmock/gmock.h>

namespace jcl::plan {
namespace {

TEST(Suitability, LeavesOutADeviceWhoseIdsAreTooShortForTheJob) {
    const auto signature = std::make_shared<const Signature>();
    const auto fits = [&](std::uint64_t offset, std::uint64_t size, bool shortIds) {
        const auto call = std::make_shared<KernelCall>(
            KernelCall{std::make_shared<ProgramSource>(), signature, {1, {size, 1, 1}}, {}, {}, {}});
        call->range.offset[0] = offset;
        Member member;
        member.info.shortIds = shortIds;
        return std::holds_alternative<Candidate>(
            assess(Work(call, {1}), {}, member, {true, {}, {}, false, {signature}}));
    };
    constexpr std::uint64_t limit = std::uint64_t{1} << 32;
    EXPECT_TRUE(fits(limit - 9, 8, true));
    EXPECT_FALSE(fits(limit - 4, 8, true));
    EXPECT_FALSE(fits(0, limit, true));
    EXPECT_TRUE(fits(limit, limit, false));
}

} // namespace
} // namespace jcl::plan
