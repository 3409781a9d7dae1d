// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/buffer.hpp>
#include <stiva/deep_copy.hpp>
#include <stiva/detail/arguments/view_checks.hpp>
#include <stiva/detail/launch/team_stack.hpp>

namespace stiva {

template <class Member>
class TeamLock;

/// Room for the temporaries of each team in a kernel, and their peak. Kernels capture it, and copies share
/// it.
template <class Exec = Kokkos::DefaultExecutionSpace>
class TeamScratch {
 public:
  /// `level` is that of Kokkos' team scratch, 0 or 1. Throws std::invalid_argument for another, or if that
  /// level cannot hold so many bytes. The first TeamScratch with a label waits for its instance; later ones
  /// neither wait nor allocate.
  TeamScratch(const Exec& exec, const Label& label, std::size_t bytes_per_team, int level = 1)
      : instance_(exec),
        room_(detail::team_room<Exec>(exec, label.text, bytes_per_team, level)),
        peak_(make_buffer<std::uint32_t>(exec, "stiva::TeamScratch")) {
    stiva::deep_copy(exec, peak_.view(), 0);
    room_.peak = peak_.data();
  }

  /// `teams`, with these bytes and up to 127 of padding added to the scratch that it asks for. Throws
  /// std::invalid_argument if it is for another instance.
  template <class... Properties>
  [[nodiscard]] Kokkos::TeamPolicy<Properties...> policy(Kokkos::TeamPolicy<Properties...> teams) const {
    if (teams.space() != instance_.exec())
      detail::refuse("stiva::TeamScratch::policy",
                     "the policy's instance is not the one that the scratch was made for");
    return teams.set_scratch_size(room_.level,
                                  Kokkos::PerTeam(teams.scratch_size(room_.level, 0) + room_.claimed()));
  }

  /// The most bytes that any team has held, which is the size to ask for. Waits for the instance.
  std::size_t peak() const { return stiva::read(instance_.exec(), peak_.view()); }

 private:
  template <class Member>
  friend class TeamLock;

  detail::KeptInstance<Exec> instance_;
  detail::TeamRoom room_;
  Buffer<std::uint32_t, typename Exec::memory_space> peak_;
};

/// Lends Views inside a kernel, and takes them back when it ends. Every thread and vector lane of the team
/// makes each call and ends each lock, outside nested ranges and Kokkos::single, and all get the same View. A
/// mistake stops the program, with the label: too little room, or the use of a lock while one inside it
/// lives.
template <class Member = Kokkos::TeamPolicy<>::member_type>
class TeamLock {
 public:
  /// What view() returns.
  template <class... Type>
  using View = typename detail::LentView<typename Member::scratch_memory_space, Type...>::type;

  /// A team's outermost lock. The kernel's policy must come from `space.policy`. If the kernel takes some of
  /// Kokkos' own scratch while this lock lives, the lock's memory is not lent again in the same team.
  KOKKOS_FORCEINLINE_FUNCTION TeamLock(const TeamScratch<typename Member::execution_space>& space,
                                       const Member& team)
      : team_(team), room_(space.room_), claim_(team, room_), base_(claim_.memory()) {
    if (room_.poisons) detail::poison(team_, base_, 0, room_.bytes);
  }

  /// A lock inside `outer`, on top of what that holds.
  KOKKOS_FORCEINLINE_FUNCTION explicit TeamLock(TeamLock& outer)
      : team_(outer.team_),
        room_(outer.room_),
        base_(outer.base_),
        outer_(&outer),
        depth_(outer.depth_ + 1),
        top_(outer.top_),
        highest_(outer.highest_) {
    outer.require_innermost();
    outer.has_inner_ = true;  // NOLINT(bugprone-copy-constructor-mutates-argument): it is no copy
  }

  TeamLock& operator=(const TeamLock&) = delete;

  /// Ends with a team barrier, since the next lock lends the same memory.
  KOKKOS_FORCEINLINE_FUNCTION ~TeamLock() {
    if (has_inner_) room_.stop({detail::Fault::LockOutOfOrder, {depth_}});
    team_.team_barrier();
    highest_ = Kokkos::max(highest_, top_);
    if (outer_ == nullptr) {
      claim_.end(team_, room_, highest_);
    } else {
      if (room_.poisons) detail::poison(team_, base_, outer_->top_, top_);
      outer_->has_inner_ = false;
      outer_->highest_ = highest_;
    }
  }

  /// An uninitialised View. `Type...` is a View's template arguments, or a whole View type; `shape` is its
  /// run-time extents or a layout, by value so that nvcc takes a host's constant.
  template <class... Type, class... Shape>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION View<Type...> view(Shape... shape) {
    using Value = typename View<Type...>::non_const_value_type;
    const std::uint32_t start = take<View<Type...>>(shape...);
    return View<Type...>(reinterpret_cast<Value*>(base_ + start), shape...);
  }

  /// With T{} in every element. It ends with a team barrier.
  template <class... Type, class... Shape>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION View<Type...> zeros(Shape... shape) {
    using Value = typename View<Type...>::non_const_value_type;
    const std::uint32_t start = take<View<Type...>>(shape...);
    auto* const values = reinterpret_cast<Value*>(base_ + start);
    Kokkos::parallel_for(Kokkos::TeamVectorRange(team_, static_cast<int>((top_ - start) / sizeof(Value))),
                         [&](int i) { values[i] = Value{}; });
    team_.team_barrier();
    return View<Type...>(values, shape...);
  }

  /// The member that the outermost lock was given.
  KOKKOS_FUNCTION const Member& team() const { return team_; }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void require_innermost() const {
    if (has_inner_) room_.stop({detail::Fault::LockIsCovered, {depth_}});
  }

  /// Moves the top past a new View, and returns where that starts.
  template <class Lent, class... Shape>
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t take(const Shape&... shape) {
    constexpr std::uint32_t alignment = alignof(typename Lent::value_type);
    static_assert(alignment <= detail::TeamRoom::alignment,
                  "stiva::TeamLock: a value may be aligned to 64 bytes");
    static_assert(std::is_trivially_destructible_v<typename Lent::value_type>,
                  "stiva::TeamLock: no destructor runs, so a value must not need one");
    require_innermost();
    const std::uint32_t start = (top_ + alignment - 1) & ~(alignment - 1);
    top_ = start + detail::bytes_in_kernel<Lent>(shape...);
    if (top_ > room_.bytes) room_.stop(detail::no_room_for(top_, room_.bytes, shape...));
    return start;
  }

  const Member& team_;
  detail::TeamRoom room_;
  detail::TeamClaim<Member> claim_;  ///< of the outermost lock
  char* base_;
  TeamLock* outer_ = nullptr;
  int depth_ = 0;
  std::uint32_t top_ = 0, highest_ = 0;
  bool has_inner_ = false;
};

/// The member names the lock's type.
template <class Exec, class Member>
KOKKOS_DEDUCTION_GUIDE TeamLock(const TeamScratch<Exec>&, const Member&) -> TeamLock<Member>;

}  // namespace stiva
