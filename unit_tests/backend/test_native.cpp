// SPDX-License-Identifier: Apache-2.0
#include <functional>
#include <thread>

#include <gmock/gmock.h>

#include "backend/native/events.hpp"

namespace stiva::test {
namespace {

struct Native : testing::Test {
  Native() { gpu::process = {}; }
  gpu::Stream stream{gpu::ErrorNotReady};
  detail::gpu::Queue queue{&stream, 3};
};

TEST_F(Native, AQueryLeavesNoErrorBehind) {
  const auto mark = detail::gpu::mark(queue);
  EXPECT_FALSE(mark->ready());
  EXPECT_FALSE(detail::gpu::is_idle(queue));
  EXPECT_EQ(gpu::GetLastError(), gpu::Success);
  mark->wait();
  EXPECT_TRUE(mark->ready() && detail::gpu::is_idle(queue));
}

TEST_F(Native, AnotherStreamsCaptureSurvives) {
  gpu::process.has_capture = true;
  const auto mark = detail::gpu::mark(queue);
  EXPECT_FALSE(mark->ready() || detail::gpu::is_idle(queue));
  mark->wait();
  EXPECT_FALSE(gpu::process.has_broken_capture);
  EXPECT_EQ(gpu::thread.mode, gpu::StreamCaptureModeGlobal);
}

TEST_F(Native, ACapturingStreamIsLeftAlone) {
  stream = {gpu::Success, true};
  EXPECT_EQ(detail::gpu::mark(queue), nullptr);
  EXPECT_FALSE(detail::gpu::is_idle(queue));
  EXPECT_FALSE(gpu::process.has_broken_capture);
}

TEST_F(Native, AFaultIsThrownByAMarkAndNotByARelease) {
  const auto mark = detail::gpu::mark(queue);
  stream.state = gpu::ErrorIllegalAddress;
  EXPECT_FALSE(detail::gpu::is_idle(queue));
  EXPECT_THAT([&] { return mark->ready(); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("illegal address")));
}

TEST_F(Native, AWorkerThreadMakesNoContextOnDeviceZero) {
  const auto mark = detail::gpu::mark(queue);
  const std::function<void()> first_calls[] = {[&] { detail::gpu::is_capturing(queue); },
                                               [&] { detail::gpu::is_idle(queue); },
                                               [&] { detail::gpu::mark(queue); },
                                               [&] { detail::gpu::wait_for(queue, *mark); },
                                               [&] { mark->ready(); },
                                               [&] { mark->wait(); },
                                               [&] { const detail::gpu::OnDevice current(queue.device); }};
  for (const auto& call : first_calls) std::thread(call).join();
  EXPECT_THAT(gpu::process.contexts, testing::ElementsAre(3));
}

TEST_F(Native, AThreadKeepsTheDeviceThatItChose) {
  std::thread([&] {
    gpu::SetDevice(1);
    queue.device = 2;
    EXPECT_NE(detail::gpu::mark(queue), nullptr);
    EXPECT_EQ(gpu::thread.device, 1);
  }).join();
}

}  // namespace
}  // namespace stiva::test
