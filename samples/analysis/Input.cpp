#include "Input.h"

#include <jcl/data/DataFile.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace sample {

jcl::data::Array load(const std::string& path) {
    // Raw binary needs a type, and these programs have no flag for one.
    if (!jcl::data::describesItself(path))
        throw std::runtime_error(path + ": the name must end in .npy, .png, .jpg, .bmp or .tga");

    jcl::data::Array array = jcl::data::load(path);
    if (array.layout().type != jcl::Scalar::Half)
        return array;
    jcl::data::Array floats({jcl::Scalar::Float, array.layout().shape});
    std::array<double, 1024> piece = {};
    for (std::size_t first = 0, count = array.layout().count(); first < count; first += piece.size()) {
        const std::span values(piece.data(), std::min(piece.size(), count - first));
        array.read(values, first);
        std::ranges::copy(values, &floats.as<float>()[first]);
    }
    return floats;
}

} // namespace sample
