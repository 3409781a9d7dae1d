// SPDX-License-Identifier: Apache-2.0
#include "profiler/plugin/stacks.hpp"

#include <filesystem>
#include <sstream>
#include <string>
#include <utility>

#include <dlfcn.h>
#include <unistd.h>

#include "profiler/plugin/child.hpp"

namespace stiva::profiler {
namespace {

constexpr std::size_t max_addresses = 32768;

// Read when the plug-in loads: the program may change its directory later.
const std::string& symbols_path = *new std::string([] {
  Dl_info plugin{};
  std::error_code ignored;
  if (dladdr(&max_addresses, &plugin) == 0) return std::string();
  return std::filesystem::canonical(plugin.dli_fname, ignored).replace_filename("stiva-symbols").string();
}());

}  // namespace

Index Stacks::find(std::string_view addresses) {
  const Index index = names_.find_or_add(0, addresses).value_or(empty);
  if (index == stacks_.size()) {
    auto& stack = stacks_.emplace_back(addresses.size() / sizeof(std::uintptr_t));
    addresses.copy(reinterpret_cast<char*>(stack.data()), addresses.size());
  }
  return index;
}

bool Stacks::has_unresolved() const { return resolved_stacks_ < stacks_.size(); }

void Stacks::resolve(const std::function<void()>& meanwhile) {
  std::vector<std::string> command{symbols_path, std::to_string(getpid())};
  for (; resolved_stacks_ < stacks_.size(); ++resolved_stacks_)
    for (const std::uintptr_t address : stacks_[resolved_stacks_])
      if (frames_of_.size() < max_addresses && frames_of_.try_emplace(address).second)
        command.push_back(std::to_string(address));
  if (command.size() == 2) return;

  std::istringstream answer(output_of(std::move(command), meanwhile));
  answer.imbue(std::locale::classic());
  std::uintptr_t address = 0;
  for (Frame frame; answer >> address >> frame.offset >> frame.line && answer.ignore();) {
    for (std::string* text : {&frame.module, &frame.file, &frame.function}) std::getline(answer, *text, '\0');
    frames_of_[address].push_back(frames_.size());
    frames_.push_back(frame);
  }
}

void Stacks::describe(Profile& profile) const {
  profile.frames = frames_;
  profile.stacks.clear();
  for (const auto& addresses : stacks_) {
    Stack& stack = profile.stacks.emplace_back();
    for (const std::uintptr_t address : addresses)
      if (const auto found = frames_of_.find(address); found != frames_of_.end())
        stack.insert(stack.end(), found->second.begin(), found->second.end());
  }
}

}  // namespace stiva::profiler
