// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

#include <exception>
#include <type_traits>
#include <utility>

#include <stiva/deep_copy.hpp>
#include <stiva/detail/copy/host_image.hpp>

// A View's elements on the host, for a scope. The host's View has the original's kind, extents and type of
// layout. It is the original itself where the host can reach that, unless STIVA_CHECK is set.
namespace stiva {

/// What read_on_host returns. Its copies share the values.
template <class View>
class HostReader {
  using Image = detail::copying::HostImage<View>;

 public:
  using view_type = typename Image::Constant;  ///< with const values

  /// Use read_on_host.
  template <class Exec>
  HostReader(const Exec& exec, const View& view, const Label& label)
      : image_("stiva::read_on_host", exec, view, detail::copying::Intent::Read, label) {}

  /// Valid for as long as any copy of the reader lives.
  view_type view() const& { return image_.image(); }
  detail::copying::the_host_access_must_outlive_its_view_so_give_it_a_name* view() const&& = delete;

 private:
  Image image_;
};

/// What write_on_host and modify_on_host return. A move hands over the duty to copy back.
template <class Exec, class View>
class HostWriter {
  static_assert(!std::is_const_v<typename View::value_type>,
                "stiva: write_on_host and modify_on_host need a View whose values are not const");
  using Image = detail::copying::HostImage<View>;
  using Intent = detail::copying::Intent;

 public:
  using view_type = typename Image::Mutable;  ///< that the host can write

  /// Use write_on_host or modify_on_host.
  HostWriter(const char* caller, const Exec& exec, const View& view, Intent intent, const Label& label)
      : caller_(caller), borrower_(exec), image_(caller_, exec, view, intent, label) {}

  /// `other` no longer copies back.
  HostWriter(HostWriter&& other) noexcept
      : caller_(other.caller_), borrower_(std::move(other.borrower_)), image_(std::move(other.image_)) {}

  /// Commits, unless an exception is unwinding the scope or Kokkos was finalized. If that fails, it says why
  /// and stops the program.
  ~HostWriter() {
    if (!borrower_.is_open() || std::uncaught_exceptions() > exceptions_at_start_) return;
    try {
      commit();
    } catch (...) {
      detail::copying::abort_on_failed_copy(detail::copying::operand_of(image_.original()));
    }
  }

  /// Throws MisuseError after commit(), because nothing written then would be copied back.
  view_type view() const& {
    if (borrower_.get() == nullptr)
      throw MisuseError(std::string(caller_) + ": view() was called after commit() or a move");
    return image_.image();
  }
  detail::copying::the_host_access_must_outlive_its_view_so_give_it_a_name* view() const&& = delete;

  /// Copies the values back, waits for that, and ends the access. A second call does nothing.
  void commit() {
    if (borrower_.get() == nullptr) return;
    image_.copy_back(caller_, borrower_.exec());
    borrower_ = {};
  }

 private:
  const char* caller_;
  detail::KeptInstance<Exec> borrower_;
  Image image_;
  int exceptions_at_start_ = std::uncaught_exceptions();
};

/// The values as they are after the instance's earlier work. `label` names the staging memory.
template <class Exec, class View>
[[nodiscard]] HostReader<View> read_on_host(const Exec& exec, const View& view,
                                            Label label = "stiva::read_on_host") {
  return {exec, view, label};
}

/// Elements that are not written keep their values, so this copies in too.
template <class Exec, class View>
[[nodiscard]] HostWriter<Exec, View> write_on_host(const Exec& exec, const View& view,
                                                   Label label = "stiva::write_on_host") {
  return {"stiva::write_on_host", exec, view, detail::copying::Intent::Modify, label};
}

/// Nothing is copied in, and every element is copied back: write them all.
template <class Exec, class View>
[[nodiscard]] HostWriter<Exec, View> write_on_host(const Exec& exec,
                                                   decltype(Kokkos::WithoutInitializing) /*tag*/,
                                                   const View& view, Label label = "stiva::write_on_host") {
  return {"stiva::write_on_host", exec, view, detail::copying::Intent::Write, label};
}

/// The values are copied in, and back.
template <class Exec, class View>
[[nodiscard]] HostWriter<Exec, View> modify_on_host(const Exec& exec, const View& view,
                                                    Label label = "stiva::modify_on_host") {
  return {"stiva::modify_on_host", exec, view, detail::copying::Intent::Modify, label};
}

}  // namespace stiva
