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
  std::size_t header_bytes;
  unsigned char tag = 0;

  std::byte* begin() const { return memory - header_bytes; }
  std::size_t span() const { return header_bytes + bytes; }
};

struct ModelLock {
  Lock lock;
  bool is_buffer;
  const SimulatedStream* user;  ///< does the work: the lock's stream, or the one given to also_used_on
  bool has_other;
  std::vector<ModelLoan> loans;
};

class Model {
 public:
  Model(SimulatedDevice::Traits traits, bool check, bool is_alone)
      : rig(traits, small_blocks(check)), is_alone_(is_alone) {
    while (streams_.size() < 4) streams_.push_back(rig.device.make_stream());
    if (rig.device.is_host_reachable()) streams_.push_back(rig.device.make_synchronous_stream());
  }

  void step(std::mt19937& random) {
    const SimulatedStream& stream = streams_[random() % streams_.size()];
    const auto choice = random() % 100;
    if (choice < 30) {
      open(random, stream);
    } else if (choice < 85) {
      // A lock changes threads through the shared list.
      std::optional<ModelLock> lock = withdraw(random);
      if (lock && choice >= 55) return close(*lock);
      if (!lock) return;
      if (choice < 34 && lock->loans.empty()) declare_other(*lock, stream);
      if (choice >= 51 && !lock->is_buffer) close(*lock);
      if (lock->is_buffer)
        realloc(random, *lock, stream);
      else
        take(random, *lock);
      deposit(std::move(*lock));
    } else if (choice < 91) {
      stream.hold();
    } else if (choice < 97) {
      stream.let_go();
    } else if (choice == 97) {
      rig.memory_pool->trim(random() % 2 == 0 ? std::nullopt : std::optional(stream.id()));
    } else if (choice == 98) {
      rig.memory_pool->set_limit(rig.device, random() % 2 == 0 ? no_limit : (32 + random() % 256) * KiB);
    } else {
      unless_out_of_memory([&] { rig.memory_pool->reserve(rig.device, stream, random() % (32 * KiB)); });
    }
  }

  /// No other thread is stepping.
  void expect_figures() const {
    const Usage usage = rig.usage();
    ASSERT_EQ(usage.in_use, in_use_);
    ASSERT_EQ(usage.reserved, rig.device.allocated);
    ASSERT_EQ(usage.upstream_allocations, rig.device.allocations);
    ASSERT_TRUE(is_alone_ ? usage.peak == peak_ : usage.peak >= peak_);
    if (usage.peak == 0) return;
    std::size_t at_peak = 0;
    for (const LabelUsage& entry : rig.report().live_at_peak) at_peak += entry.bytes;
    ASSERT_EQ(at_peak, usage.peak);
  }

  void finish() {
    for (ModelLock& lock : locks_) close(lock);
    rig.memory_pool->trim();
    EXPECT_EQ(rig.usage().in_use + rig.usage().reserved, 0U);
    EXPECT_GT(taken_, 100U);
  }

  Rig rig;

 private:
  static pool::PoolOptions small_blocks(bool check) {
    pool::PoolOptions options;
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
    ModelLock lock{Lock(rig, stream), random() % 3 == 0, &stream, false, {}};
    const SimulatedStream& other = streams_[random() % streams_.size()];
    const auto choice = random() % 8;
    if (choice == 0) declare_other(lock, other);
    take(random, lock, choice == 1 ? &other : nullptr);
    deposit(std::move(lock));
  }

  static void declare_other(ModelLock& lock, const SimulatedStream& other) {
    lock.lock.also_used_on(other);
    lock.user = &other;
    lock.has_other = true;
  }

  static std::size_t some_size(std::mt19937& random) {
    return 1 + random() % (std::size_t{1} << random() % 15);
  }

  /// `late_other` is declared once the memory has been taken.
  void take(std::mt19937& random, ModelLock& lock, const SimulatedStream* late_other = nullptr) {
    const std::string label = std::to_string(random() % 8);
    pool::Request request{label, some_size(random), std::size_t{1} << random() % 11};
    request.is_buffer = lock.is_buffer;
    request.header_bytes = random() % 8 == 0 ? 256 : 0;
    request.allocator = random() % 20 != 0  ? Allocator::Default
                        : random() % 2 == 0 ? Allocator::Async
                                            : Allocator::Direct;
    unless_out_of_memory([&] {
      auto* const memory = static_cast<std::byte*>(lock.lock.take(request));
      EXPECT_EQ(reinterpret_cast<std::uintptr_t>(memory) % std::max<std::size_t>(request.alignment, 256), 0U);
      if (late_other != nullptr) declare_other(lock, *late_other);
      use(random, lock, {memory, request.bytes, request.header_bytes});
    });
  }

  void realloc(std::mt19937& random, ModelLock& buffer, const SimulatedStream& other_stream) {
    const SimulatedStream& stream = random() % 2 == 0 ? *buffer.user : other_stream;
    const std::string label(buffer.lock.buffer().origin().label.text);
    const std::size_t bytes = some_size(random);
    const std::vector<ModelLoan> before = buffer.loans;
    forget_loans(buffer);
    unless_out_of_memory([&] {
      auto* const memory = static_cast<std::byte*>(buffer.lock.realloc(stream, bytes));
      if (!buffer.has_other) buffer.user = &stream;
      // New memory is taken before the old is given back.
      const bool has_moved = !before.empty() && before[0].memory != memory;
      use(random, buffer, {memory, bytes, 0}, has_moved ? before[0].bytes : 0);
    });
    EXPECT_EQ(buffer.lock.buffer().origin().label.text, label);
    // A refusal loses nothing.
    if (!buffer.loans.empty() || before.empty()) return;
    note_lent(before[0], 0);
    buffer.loans = before;
  }

  void use(std::mt19937& random, ModelLock& lock, ModelLoan loan, std::size_t bytes_beside = 0) {
    loan.tag = static_cast<unsigned char>(random());
    note_lent(loan, bytes_beside);
    if (!rig.device.is_stream_ordered())
      std::memset(loan.begin(), loan.tag, loan.span());
    else
      lock.user->write(loan.begin(), loan.span(), loan.tag);
    lock.loans.push_back(loan);
  }

  void note_lent(const ModelLoan& loan, std::size_t bytes_beside) {
    const std::lock_guard guard(mutex_);
    const auto [entry, is_new] = live_.emplace(loan.begin(), loan.memory + loan.bytes);
    EXPECT_TRUE(is_new && (entry == live_.begin() || std::prev(entry)->second <= entry->first) &&
                (std::next(entry) == live_.end() || std::next(entry)->first >= entry->second))
        << "two live loans overlap";
    in_use_ += loan.bytes;
    peak_ = std::max(peak_, in_use_ + (is_alone_ ? bytes_beside : 0));
    ++taken_;
  }

  /// Checks their tags.
  void forget_loans(ModelLock& lock) {
    for (const ModelLoan& loan : std::exchange(lock.loans, {})) {
      lock.user->expect(loan.begin(), loan.span(), loan.tag);
      const std::lock_guard guard(mutex_);
      live_.erase(loan.begin());
      in_use_ -= loan.bytes;
    }
  }

  void close(ModelLock& lock) {
    forget_loans(lock);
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

  bool is_alone_;  // then the model knows the peak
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
    chosen.is_unified = !chosen.has_async_pool && !chosen.is_host_accessible;
    return chosen;
  }
};
INSTANTIATE_TEST_SUITE_P(On, RandomOperations, device_kinds(), device_kind_name);

TEST_P(RandomOperations, MatchTheModelAtEveryStep) {
  for (unsigned seed = 0; seed < 8 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Model model(traits(), seed % 4 == 3, true);
    std::mt19937 random(seed);
    for (int i = 0; i < 3000 && !HasFailure(); ++i) {
      model.step(random);
      model.expect_figures();
    }
    model.finish();
  }
}

TEST_P(RandomOperations, MatchTheModelFromSeveralThreads) {
  constexpr unsigned threads = 4;
  for (const bool check : {false, true}) {
    Model model(traits(), check, false);
    std::barrier pause(threads, [&]() noexcept { model.expect_figures(); });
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
