#pragma once

#include <jcl/protocol/Ids.h>

#include <string_view>
#include <vector>

namespace jcl::protocol {

/// The reduction objects of a job. A *row* is one copy of all of them. The job's program has the kernels of
/// kernels/rows.cl, and only those know what a row holds.
struct Reducing {
    static constexpr const char* clearKernel = "jcl_clear";
    static constexpr const char* mergeKernel = "jcl_merge";
    static constexpr const char* finishKernel = "jcl_finish";

    /// A generated kernel's name is this prefix and the name of its function.
    static constexpr std::string_view kernelPrefix = "jcl_reduction_";

    /// A generated kernel's last parameters: its first element, the end of its elements, and the number of rows.
    static constexpr std::size_t addedParameters = 3;

    /// The largest work-group of a generated kernel.
    static constexpr std::uint64_t mostGroupItems = 256;

    struct Object {
        std::size_t argument;
        std::uint64_t at; ///< The object's offset in a row.
        std::uint64_t bufferBytes;
        BufferId buffer = {};
        bool accumulates = false; ///< The result is combined with the buffer's old contents.
    };

    /// What gets a row of its own. On a CPU, each work-item of a generated kernel has one, whatever this says.
    enum class Rows : std::uint8_t {
        PerDevice, ///< For the user's own kernel. The other values are for generated kernels.
        Shared,    ///< Any number of work-groups may share a row.
        PerGroup,
        PerItem
    };

    std::vector<Object> objects;
    std::uint64_t rowBytes = 0;
    std::uint64_t mostSlots = 0; ///< The slots of the object that has the most.
    Rows rows = Rows::PerDevice;
    bool repeatable = false; ///< The job's chunks must not depend on anything measured.

    [[nodiscard]] bool generated() const { return rows != Rows::PerDevice; }
};

} // namespace jcl::protocol
