// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

#include <exception>
#include <string>
#include <type_traits>
#include <utility>

#include <stiva/deep_copy.hpp>
#include <stiva/detail/copy/host_image.hpp>

// A View's elements on the host, for a scope.
namespace stiva {

/// What read_on_host returns. Copies of a reader share the same host memory.
template <class View>
class HostReader {
  using Image = detail::copying::HostImage<View>;

 public:
  using view_type = typename Image::Constant;  ///< with const values

  /// Use read_on_host.
  template <class Exec>
  HostReader(const Exec& exec, const View& view, const Label& label)
      : image_("stiva::read_on_host", exec, view, detail::copying::Intent::Read, label) {}

  /// The elements, valid for as long as any copy of the reader lives. It does not compile on a temporary.
  view_type view() const& { return image_.image(); }
  detail::copying::the_host_access_must_outlive_its_view_so_give_it_a_name* view() const&& = delete;

 private:
  Image image_;
};

/// What write_on_host and modify_on_host return. It copies the values back when it is destroyed. It can be
/// moved but not copied.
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
      : caller_(caller), instance_(exec), image_(caller_, exec, view, intent, label) {}

  /// `other` no longer copies back.
  HostWriter(HostWriter&& other) noexcept
      : caller_(other.caller_), instance_(std::move(other.instance_)), image_(std::move(other.image_)) {}

  /// Calls commit(), and stops the program with a message if that throws. If an exception is unwinding the
  /// scope, or Kokkos was finalized, nothing is copied back; writes to the original's own memory then stay.
  ~HostWriter() {
    if (!instance_.is_open() || std::uncaught_exceptions() > exceptions_at_start_) return;
    try {
      commit();
    } catch (...) {
      detail::copying::abort_on_failed_copy(detail::copying::operand_of(image_.original()));
    }
  }

  /// The elements, valid until commit() or the destructor. It does not compile on a temporary. It throws
  /// MisuseError after commit() or a move, because nothing written then would be copied back.
  view_type view() const& {
    if (instance_.get() == nullptr)
      throw MisuseError(std::string(caller_) + ": view() was called after commit() or a move");
    return image_.image();
  }
  detail::copying::the_host_access_must_outlive_its_view_so_give_it_a_name* view() const&& = delete;

  /// Copies the values back, waits for that, and ends the access. A second call does nothing. If it throws,
  /// the access stays open, and the destructor tries again.
  void commit() {
    if (instance_.get() == nullptr) return;
    image_.copy_back(caller_, instance_.exec());
    instance_ = {};
  }

 private:
  const char* caller_;
  detail::KeptInstance<Exec> instance_;
  Image image_;
  int exceptions_at_start_ = std::uncaught_exceptions();
};

/// Waits for the instance's earlier work, and gives the host the elements of `view` to read.
///
/// The host's View is unmanaged and in HostSpace, with the kind, extents and type of layout of `view`. Where
/// the host can access `view`, it refers to the same memory. Otherwise, and always under STIVA_CHECK, it
/// refers to a pooled pinned buffer without gaps, which `label` names in reports.
template <class Exec, class View>
[[nodiscard]] HostReader<View> read_on_host(const Exec& exec, const View& view,
                                            Label label = "stiva::read_on_host") {
  return {exec, view, label};
}

/// Gives the host the elements of `view` to write, as read_on_host does to read. They are copied in first, so
/// that those which are not written keep their values.
template <class Exec, class View>
[[nodiscard]] HostWriter<Exec, View> write_on_host(const Exec& exec, const View& view,
                                                   Label label = "stiva::write_on_host") {
  return {"stiva::write_on_host", exec, view, detail::copying::Intent::Modify, label};
}

/// The same, but nothing is copied in. Every element is copied back, so write them all.
template <class Exec, class View>
[[nodiscard]] HostWriter<Exec, View> write_on_host(const Exec& exec,
                                                   decltype(Kokkos::WithoutInitializing) /*tag*/,
                                                   const View& view, Label label = "stiva::write_on_host") {
  return {"stiva::write_on_host", exec, view, detail::copying::Intent::Write, label};
}

/// Gives the host the elements of `view` to read and write. They are copied in, and back.
template <class Exec, class View>
[[nodiscard]] HostWriter<Exec, View> modify_on_host(const Exec& exec, const View& view,
                                                    Label label = "stiva::modify_on_host") {
  return {"stiva::modify_on_host", exec, view, detail::copying::Intent::Modify, label};
}

}  // namespace stiva
