// SPDX-License-Identifier: Apache-2.0
// Random operations, from several threads, against a model that knows only which loans are live. Each loan's
// stream writes a tag to it and checks the tag just before the release, so memory that is lent too early
// shows.
#include <barrier>
#include <cstring>
#include <random>
#include <thread>

#include "rig.hpp"

namespace stiva::test {
namespace {

struct ModelLoan {
  std::byte* memory;
  std::size_t bytes;
  unsigned char tag;
};

struct ModelLock {
  Lock lock;
  bool is_buffer;
  const SimulatedStream* user;  ///< does the work: the lock's stream, or the one given to also_used_on
  std::vector<ModelLoan> loans;
};

class Model {
 public:
  Model(SimulatedDevice::Traits traits, bool check) : rig(traits, small_blocks(check)) {
    while (streams_.size() < 4) streams_.push_back(rig.device.make_stream());
    if (traits.is_host_accessible) streams_.push_back(rig.device.make_synchronous_stream());
  }

  void step(std::mt19937& random) {
    const SimulatedStream& stream = streams_[random() % streams_.size()];
    const auto choice = random() % 100;
    if (choice < 30) {
      open(random, stream);
    } else if (choice < 85) {
      // A lock changes threads through the shared list.
      std::optional<ModelLock> lock = withdraw(random);
      if (lock && choice < 50 && !lock->is_buffer) take(random, *lock);
      if (lock) choice < 50 ? deposit(std::move(*lock)) : close(*lock);
    } else if (choice < 91) {
      stream.hold();
    } else if (choice < 97) {
      stream.let_go();
    } else if (choice == 97) {
      rig.lender->trim(random() % 2 == 0 ? std::nullopt : std::optional(stream.id()));
    } else if (choice == 98) {
      rig.lender->set_limit(rig.device, random() % 2 == 0 ? no_limit : (32 + random() % 256) * KiB);
    } else {
      unless_out_of_memory([&] { rig.lender->reserve(rig.device, stream, random() % (32 * KiB)); });
    }
  }

  /// No other thread is stepping.
  void expect_figures(bool is_peak_known) const {
    const Usage usage = rig.usage();
    ASSERT_EQ(usage.in_use, in_use_);
    ASSERT_EQ(usage.reserved, rig.device.allocated);
    ASSERT_EQ(usage.upstream_allocations, rig.device.allocations);
    ASSERT_TRUE(is_peak_known ? usage.peak == peak_ : usage.peak >= peak_);
    if (usage.peak == 0) return;
    std::size_t at_peak = 0;
    for (const LabelUsage& entry : rig.report().live_at_peak) at_peak += entry.bytes;
    ASSERT_EQ(at_peak, usage.peak);
  }

  void finish() {
    for (ModelLock& lock : locks_) close(lock);
    rig.lender->trim();
    EXPECT_EQ(rig.usage().in_use + rig.usage().reserved, 0U);
    EXPECT_GT(taken_, 100U);
  }

  Rig rig;

 private:
  static pool::LenderOptions small_blocks(bool check) {
    pool::LenderOptions options;
    options.smallest_block = 4 * KiB;
    options.check = check;
    return options;
  }

  template <class Action>
  void unless_out_of_memory(const Action& action) {
    try {
      action();
    } catch (const OutOfMemory& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("the limit is"));
    }
  }

  void open(std::mt19937& random, const SimulatedStream& stream) {
    ModelLock lock{Lock(rig, stream), random() % 3 == 0, &stream, {}};
    if (random() % 5 == 0) {
      lock.user = &streams_[random() % streams_.size()];
      lock.lock.also_used_on(*lock.user);
    }
    take(random, lock);
    deposit(std::move(lock));
  }

  void take(std::mt19937& random, ModelLock& lock) {
    const std::size_t bytes = 1 + random() % (std::size_t{1} << random() % 15);
    const std::size_t alignment = std::size_t{1} << random() % 11;
    const auto tag = static_cast<unsigned char>(random());
    const Allocator allocator = random() % 20 != 0  ? Allocator::Caching
                                : random() % 2 == 0 ? Allocator::Async
                                                    : Allocator::Direct;
    unless_out_of_memory([&] {
      auto* memory = static_cast<std::byte*>(
          lock.lock.take({std::to_string(tag % 8), bytes, alignment, false, lock.is_buffer, allocator}));
      EXPECT_EQ(reinterpret_cast<std::uintptr_t>(memory) % std::max<std::size_t>(alignment, 256), 0U);
      note_lent(memory, bytes);
      if (rig.device.is_host_accessible())
        std::memset(memory, tag, bytes);
      else
        lock.user->write(memory, bytes, tag);
      lock.loans.push_back({memory, bytes, tag});
    });
  }

  void note_lent(std::byte* memory, std::size_t bytes) {
    const std::lock_guard guard(mutex_);
    const auto [entry, is_new] = live_.emplace(memory, memory + bytes);
    EXPECT_TRUE(is_new && (entry == live_.begin() || std::prev(entry)->second <= memory) &&
                (std::next(entry) == live_.end() || std::next(entry)->first >= memory + bytes))
        << "two live loans overlap";
    in_use_ += bytes;
    peak_ = std::max(peak_, in_use_);
    ++taken_;
  }

  void close(ModelLock& lock) {
    for (const ModelLoan& loan : lock.loans) {
      lock.user->expect(loan.memory, loan.bytes, loan.tag);
      const std::lock_guard guard(mutex_);
      live_.erase(loan.memory);
      in_use_ -= loan.bytes;
    }
    lock.lock.release();
  }

  void deposit(ModelLock lock) {
    const std::lock_guard guard(mutex_);
    locks_.push_back(std::move(lock));
  }

  std::optional<ModelLock> withdraw(std::mt19937& random) {
    const std::lock_guard guard(mutex_);
    if (locks_.size() < random() % 30 + 1) return std::nullopt;
    const auto chosen = random() % 2 == 0 ? locks_.end() - 1 : locks_.begin() + random() % locks_.size();
    ModelLock lock = std::move(*chosen);
    locks_.erase(chosen);
    return lock;
  }

  std::vector<SimulatedStream> streams_;
  std::mutex mutex_;
  std::vector<ModelLock> locks_;
  std::map<std::byte*, std::byte*> live_;
  std::size_t in_use_ = 0, peak_ = 0, taken_ = 0;
};

struct RandomOperations : testing::TestWithParam<SimulatedDevice::Traits> {
  static SimulatedDevice::Traits traits() {
    SimulatedDevice::Traits chosen = GetParam();
    chosen.has_async_pool = chosen.has_marks && !chosen.is_host_accessible;
    return chosen;
  }
};
INSTANTIATE_TEST_SUITE_P(On, RandomOperations, device_kinds(), device_kind_name);

TEST_P(RandomOperations, MatchTheModelAtEveryStep) {
  for (unsigned seed = 0; seed < 8 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Model model(traits(), seed % 4 == 3);
    std::mt19937 random(seed);
    for (int i = 0; i < 3000 && !HasFailure(); ++i) {
      model.step(random);
      model.expect_figures(true);
    }
    model.finish();
  }
}

TEST_P(RandomOperations, MatchTheModelFromSeveralThreads) {
  constexpr unsigned threads = 4;
  for (const bool check : {false, true}) {
    Model model(traits(), check);
    std::barrier pause(threads, [&]() noexcept { model.expect_figures(false); });
    std::vector<std::jthread> team;
    team.reserve(threads);
    for (unsigned seed = 0; seed < threads; ++seed) {
      team.emplace_back([&, seed] {
        std::mt19937 random(seed);
        for (int i = 1; i <= 4000; ++i) {
          model.step(random);
          if (i % 1000 == 0) pause.arrive_and_wait();
        }
      });
    }
    team.clear();
    model.finish();
  }
}

}  // namespace
}  // namespace stiva::test
