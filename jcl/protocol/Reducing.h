#pragma once

#include <jcl/protocol/Ids.h>

#include <string_view>
#include <vector>

namespace jcl::protocol {

/// The reduction objects of a job. A *row* is one copy of all of them. The job's program has the kernels of
/// kernels/rows.cl, which alone know what a row holds.
struct Reducing {
    static constexpr const char* clearKernel = "jcl_clear";
    static constexpr const char* mergeKernel = "jcl_merge";
    static constexpr const char* finishKernel = "jcl_finish";

    /// With the name of a function, that of the kernel generated for it.
    static constexpr std::string_view kernelPrefix = "jcl_reduction_";

    /// A generated kernel's last parameters: its first element, the end of its elements, and the number of rows.
    static constexpr std::size_t addedParameters = 3;

    /// The largest work-group of a generated kernel.
    static constexpr std::uint64_t mostGroupItems = 256;

    struct Object {
        std::size_t argument;
        std::uint64_t at; ///< In a row.
        std::uint64_t bufferBytes;
        BufferId buffer = {};
    };

    /// Who has a row. A CPU runs a generated kernel with one for each work-item, whatever this says.
    enum class Rows : std::uint8_t {
        PerDevice, ///< The kernel is the user's own. The others are of generated kernels.
        Shared,    ///< Any number of work-groups may have the same.
        PerGroup,
        PerItem
    };

    std::vector<Object> objects;
    std::uint64_t rowBytes = 0;
    std::uint64_t mostSlots = 0; ///< Of any object.
    Rows rows = Rows::PerDevice;
    bool repeatable = false; ///< Its chunks must not depend on anything measured.

    [[nodiscard]] bool generated() const { return rows != Rows::PerDevice; }
};

} // namespace jcl::protocol
