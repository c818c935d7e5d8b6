#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace jcl::benchmarks {

/// A kernel parameter that lies in ordinary host memory.
struct Array {
    enum class Use { In, InOut, Overwrite };

    Use use;
    std::span<std::byte> bytes;
    std::size_t slice; ///< The bytes for each step of the range's last dimension; 0 if every step uses all of them.
    std::size_t halo;  ///< The bytes that it also reads on either side.

    template <class T>
    Array(Use how, std::vector<T>& values, std::size_t elementsPerStep = 1, std::size_t haloElements = 0)
        : use(how), bytes(std::as_writable_bytes(std::span(values))), slice(elementsPerStep * sizeof(T)),
          halo(haloElements * sizeof(T)) {}
};

/// A kernel parameter in local memory.
struct Local {
    std::size_t bytes;
};

/// One launch of a sample's kernel, described so that JCL and hand-written OpenCL can run the very same thing.
struct Launch {
    std::string sample;
    std::string kernel;
    std::vector<std::size_t> range; ///< Of one or two dimensions.
    std::vector<std::size_t> group;
    std::vector<std::variant<int, float, Array, Local>> parameters;

    [[nodiscard]] std::size_t items() const;

    /// The size of all the arrays.
    [[nodiscard]] std::size_t bytes() const;

    /// The first array that is used so. Throws if there is none.
    [[nodiscard]] const Array& array(Array::Use use) const;
};

/// A launch with its data, all of it touched already, and the means to check its results.
class Workload {
public:
    Workload() = default;
    Workload(const Workload&) = delete;
    Workload& operator=(const Workload&) = delete;
    virtual ~Workload() = default;

    [[nodiscard]] virtual Launch launch() = 0;

    /// Throws unless the arrays hold the results of one more run. Leaves them so that the next check needs another.
    virtual void check() = 0;
};

/// Makes a workload of about so many work-items, in whole work-groups.
using WorkloadMaker = std::unique_ptr<Workload> (*)(std::size_t items);

/// Eight bytes an item, and next to no arithmetic. Every element is checked exactly.
std::unique_ptr<Workload> makeSaxpy(std::size_t items);

/// Twenty bytes an item, all of equal cost. Every price is checked against double precision.
std::unique_ptr<Workload> makeBlackScholes(std::size_t items);

/// A square picture whose rows differ widely in cost. Every pixel must be written, and a sample is recomputed.
std::unique_ptr<Workload> makeMandelbrot(std::size_t items);

/// One step, whose cost is the square of the items. Every body must move, and a sample is recomputed.
std::unique_ptr<Workload> makeNBody(std::size_t items);

/// A product of square matrices, with eight elements an item. One in each row is checked exactly.
std::unique_ptr<Workload> makeMatmul(std::size_t items);

/// The text of samples/NAME/NAME.cl, or of NAME.cl or NAME.py among the workloads and baselines.
std::string sampleSource(const std::string& name);

/// The multiple of `group` at or below `items`, and at least one group.
std::size_t wholeGroups(std::size_t items, std::size_t group);

} // namespace jcl::benchmarks
