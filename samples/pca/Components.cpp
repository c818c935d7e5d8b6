// The only file that includes Eigen, which is slow to compile.

#include "Components.h"

#include <Eigen/Eigenvalues>

#include <algorithm>
#include <stdexcept>

namespace sample {

Components Components::of(const std::vector<double>& covariance, std::size_t size, std::size_t count) {
    const auto side = static_cast<Eigen::Index>(size);
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(Eigen::MatrixXd::Map(covariance.data(), side, side));
    if (solver.info() != Eigen::Success)
        throw std::runtime_error("the covariance's eigenvalues did not converge");

    Components components;
    for (Eigen::Index i = side - 1; components.variances.size() < count; --i) {
        const auto axis = solver.eigenvectors().col(i);
        const double sign = axis.maxCoeff() < -axis.minCoeff() ? -1 : 1;
        for (const double entry : axis)
            components.axes.push_back(sign * entry);
        components.variances.push_back(std::max(0.0, solver.eigenvalues()[i]));
    }
    return components;
}

} // namespace sample
