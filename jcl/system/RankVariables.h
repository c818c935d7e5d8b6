#pragma once

namespace jcl::system {

// The environment in which a rank of a replicated program starts.

inline constexpr const char* rankVariable = "OMPI_COMM_WORLD_RANK";
inline constexpr const char* rankCountVariable = "OMPI_COMM_WORLD_SIZE";
/// Set if mpirun has been told to bind the rank to some cores.
inline constexpr const char* boundVariable = "JCL_RANK_BOUND";
/// The pid of the process whose child is the replicated program.
inline constexpr const char* starterVariable = "JCL_RANK_STARTER";
/// On a rank whose output is not shown, the descriptor that leads to the user's standard error.
inline constexpr const char* errorsVariable = "JCL_RANK_ERRORS";

} // namespace jcl::system
