// SPDX-License-Identifier: Apache-2.0
#include <stiva/device.hpp>

#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <thread>

#include <stiva/deep_copy.hpp>

#include "support/streams.hpp"
#include "support/tools_log.hpp"

namespace stiva::test {
namespace {

using DeviceInts = Kokkos::View<int*, DefaultExec::memory_space>;
using PinnedInts = Kokkos::View<int*, Kokkos::SharedHostPinnedSpace>;
using SharedInts = Kokkos::View<int*, Kokkos::SharedSpace>;

/// The right answer for this build.
template <class Answer>
Answer by_path(Answer on_native, Answer on_portable, Answer without_device) {
  return is_native() ? on_native : is_device<DefaultExec> ? on_portable : without_device;
}

template <class Exec>
std::uint32_t id_of(const Queue<Exec>& queue) {
  return Kokkos::Tools::Experimental::device_id(queue.exec());
}

struct Pointers : testing::Test {
  int pageable = 0;
  DeviceInts device{"device", 4};
  PinnedInts pinned{"pinned", 4};
  SharedInts shared{"shared", 4};
};

TEST_F(Pointers, HaveKinds) {
  const auto kind = [](MemoryKind on_native) {
    return by_path(on_native, MemoryKind::Unknown, MemoryKind::Unregistered);
  };
  EXPECT_EQ(memory_kind(&pageable), kind(MemoryKind::Unregistered));
  EXPECT_EQ(memory_kind(device.data() + 3), kind(MemoryKind::Device));
  EXPECT_EQ(memory_kind(pinned.data()), kind(MemoryKind::Host));
  EXPECT_EQ(memory_kind(shared.data()), kind(MemoryKind::Managed));
  EXPECT_EQ(memory_kind(nullptr), MemoryKind::Unregistered);
}

TEST_F(Pointers, AreAccessibleOrNot) {
  const auto answer = [](Accessibility on_native) {
    return by_path(on_native, Accessibility::Unknown, Accessibility::Yes);
  };
  for (const int* pointer : {device.data(), pinned.data(), shared.data()})
    EXPECT_EQ(accessibility(DefaultExec(), pointer), answer(Accessibility::Yes));
  for (const int* pointer : {&pageable, pinned.data(), shared.data()})
    EXPECT_EQ(accessibility(HostExec(), pointer), answer(Accessibility::Yes));
  EXPECT_EQ(accessibility(HostExec(), device.data()), answer(Accessibility::No));
  EXPECT_EQ(accessibility(DefaultExec(), nullptr), Accessibility::No);
}

TEST_F(Pointers, AreRefusedOnlyIfSurelyOutOfReach) {
  const HostExec host;
  EXPECT_NO_THROW(check_accessible(DefaultExec(), device, pinned, shared.data(), DeviceInts(), nullptr));
  const auto always = [&] { check_accessible(host, pinned, device); };
  const auto if_checking = [&] { STIVA_CHECK_ACCESSIBLE(host, device); };
  if (is_native())
    EXPECT_THAT(always,
                throws<std::invalid_argument>("\"device\" points to device memory", HostExec::name()));
  else
    EXPECT_NO_THROW(always());
  if (is_native() && detail::settings().check)
    EXPECT_THAT(if_checking, throws<std::invalid_argument>("test_device.cpp:", ": device: "));
  else
    EXPECT_NO_THROW(if_checking());
}

TEST_F(Pointers, KeepTheirValuesThroughHints) {
  const DefaultExec exec;
  shared(3) = 7;
  for (const Advice advice :
       {Advice::MostlyRead, Advice::PreferHost, Advice::PreferDevice, Advice::Default}) {
    advise(shared, advice);
    advise(device, advice);
    prefetch(exec, shared);
    prefetch(exec, pinned);
    prefetch(exec, SharedInts());
    stiva::deep_copy_and_wait(exec, device, shared);
    prefetch(HostExec(), shared);
    EXPECT_EQ(stiva::read(exec, device, 3), shared(3)++);
  }
}

STIVA_BACKEND_SUITE(Queues);

TYPED_TEST(Queues, AreRecycledWithoutAllocationOrFence) {
  const auto use = [] {
    const Queue<TypeParam> first(Priority::High);
    const Queue<TypeParam> second(Priority::High);
    EXPECT_EQ(id_of(first) != id_of(second), is_device<TypeParam>);
    return id_of(first) + id_of(second);
  };
  const std::uint32_t ids = use();
  const ToolsLog log = log_tools([&] { EXPECT_EQ(use(), ids); });
  EXPECT_THAT(log.allocations, testing::IsEmpty());
  EXPECT_THAT(log.fences, testing::IsEmpty());
}

TYPED_TEST(Queues, MoveTheirStreams) {
  Queue<TypeParam> first(Priority::Low);
  const std::uint32_t id = id_of(first);
  Queue<TypeParam> second;
  second = std::move(first);
  EXPECT_EQ(id_of(second), id);
  EXPECT_EQ(second.priority(), Priority::Low);
  EXPECT_THROW(first.exec(), MisuseError);  // NOLINT(bugprone-use-after-move)
}

TYPED_TEST(Queues, AreOrderedByEvents) {
  if (!is_device<TypeParam>) GTEST_SKIP() << "a host has no stream to hold";
  const Queue<TypeParam> producer;
  const Queue<TypeParam> consumer;
  const Kokkos::View<int*, typename TypeParam::memory_space> between("between", 1);
  const PinnedInts input("input", 1);
  const PinnedInts output("output", 1);
  input(0) = 7;
  const bool can_stay_held = has_events();

  Hold hold(producer.exec(), std::chrono::milliseconds(can_stay_held ? 5000 : 20));
  stiva::deep_copy(producer.exec(), between, input);
  const Event produced(producer.exec());
  produced.wait_on(consumer.exec());
  stiva::deep_copy(consumer.exec(), output, between);
  const Event consumed(consumer.exec());
  if (can_stay_held) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    EXPECT_FALSE(produced.ready());
    EXPECT_FALSE(consumed.ready());
    EXPECT_TRUE(hold.is_holding());
  }
  hold.let_go();
  consumed.wait_on(HostExec());
  EXPECT_EQ(output(0), 7);
  EXPECT_TRUE(produced.ready() && consumed.ready() && Event().ready());
}

TEST(Events, OfAHostInstanceAreReady) {
  const Event event{HostExec()};
  event.wait_on(DefaultExec());
  EXPECT_TRUE(event.ready());
}

TEST(Streams, KeepTheirIdentityWhileOthersComeAndGo) {
  if (!is_device<DefaultExec>) GTEST_SKIP() << "needs a device";
  const auto identity = [](const DefaultExec& exec) {
    const detail::StreamOf<DefaultExec> stream(exec);
    return std::pair(stream.id(), stream.device());
  };
  std::optional<DefaultExec> first = new_instance<DefaultExec>();
  const auto second = new_instance<DefaultExec>();
  const auto before = identity(second);
  EXPECT_NE(identity(*first).first, before.first);
  EXPECT_EQ(identity(*first).second, before.second);
  first.reset();
  EXPECT_EQ(identity(second), before);
  EXPECT_NE(identity(new_instance<DefaultExec>()).first, before.first);
}

// Also where the host can reach it, as on MI300A.
static_assert(detail::is_device_memory<DefaultExec::memory_space> == is_device<DefaultExec>);
static_assert(!detail::is_device_memory<Kokkos::SharedHostPinnedSpace> &&
              !detail::is_device_memory<Kokkos::SharedSpace>);

void end_queues_after_finalize() {
  bool is_refused = false;
  {
    const Queue<> kept;
    const Event event(kept.exec());
    {
      const Queue<> spare;
    }
    Kokkos::finalize();
    event.wait();
    try {
      kept.exec();
    } catch (const MisuseError&) {
      is_refused = event.ready();
    }
  }
  std::exit(is_refused ? 0 : 1);
}

TEST(QueueDeathTest, IsHarmlessAfterFinalize) {
  EXPECT_EXIT(end_queues_after_finalize(), testing::ExitedWithCode(0), "");
}

TEST(Devices, ListTheOneInUse) {
  const DeviceInfo mine = device_info(DefaultExec());
  const std::vector<DeviceInfo> all = devices();
  ASSERT_LT(static_cast<std::size_t>(is_native() ? mine.id : 0), all.size());
  const DeviceInfo& listed = all[is_native() ? mine.id : 0];
  EXPECT_EQ(listed.name, mine.name);
  EXPECT_EQ(listed.id, mine.id);
  EXPECT_EQ(listed.total_bytes, mine.total_bytes);
  EXPECT_EQ(mine.total_bytes.has_value(), by_path(true, false, true));
  EXPECT_LE(mine.free_bytes, mine.total_bytes);

  const DeviceInfo host = device_info(HostExec());
  EXPECT_EQ(host.name, "Host");
  EXPECT_GT(host.total_bytes, std::size_t{1} << 20);
}

}  // namespace
}  // namespace stiva::test
