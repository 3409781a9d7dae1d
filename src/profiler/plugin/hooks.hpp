// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>

#include "pool/loan_hook.hpp"
#include "support/profiler_notice.hpp"

namespace stiva::profiler {

// The layouts of Kokkos_Profiling_SpaceHandle and Kokkos_Tools_ToolSettings, the same in Kokkos 4 and 5.
struct SpaceHandle {
  char name[64];
};
struct ToolSettings {
  bool requires_global_fencing;
  bool padding[255];
};

}  // namespace stiva::profiler

// All that the plug-in exports. Kokkos and Stiva look these up by name.
#pragma GCC visibility push(default)
extern "C" {
void kokkosp_init_library(int sequence, std::uint64_t version, std::uint32_t device_count, void* devices);
void kokkosp_finalize_library();
void kokkosp_request_tool_settings(std::uint32_t count, stiva::profiler::ToolSettings* settings);
void kokkosp_allocate_data(stiva::profiler::SpaceHandle space, const char* label, const void* address,
                           std::uint64_t bytes);
void kokkosp_deallocate_data(stiva::profiler::SpaceHandle space, const char* label, const void* address,
                             std::uint64_t bytes);
void kokkosp_begin_deep_copy(stiva::profiler::SpaceHandle to_space, const char* to_label, const void* to,
                             stiva::profiler::SpaceHandle from_space, const char* from_label,
                             const void* from, std::uint64_t bytes);
void kokkosp_end_deep_copy();
void kokkosp_begin_parallel_for(const char* name, std::uint32_t device, std::uint64_t* handle);
void kokkosp_begin_parallel_reduce(const char* name, std::uint32_t device, std::uint64_t* handle);
void kokkosp_end_parallel_reduce(std::uint64_t handle);
void kokkosp_begin_parallel_scan(const char* name, std::uint32_t device, std::uint64_t* handle);
void kokkosp_end_parallel_scan(std::uint64_t handle);
void kokkosp_begin_fence(const char* name, std::uint32_t device, std::uint64_t* handle);
void kokkosp_end_fence(std::uint64_t handle);
void kokkosp_push_profile_region(const char* name);
void kokkosp_pop_profile_region();
void stiva_profiler_notice_v1(stiva::detail::Notice notice);
void stiva_profiler_loan_v1(const stiva::pool::LoanEvent* loan);
void stiva_profiler_team_scratch_v1(const char* label, std::uint64_t label_size, std::uint64_t given_bytes,
                                    std::uint64_t peak_bytes);
}
#pragma GCC visibility pop
