// SPDX-License-Identifier: Apache-2.0
#include "profiler/format/read.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <future>
#include <memory>
#include <mutex>
#include <new>
#include <stdexcept>
#include <thread>

#include <nlohmann/json.hpp>

#include <stiva/detail/support/text.hpp>

#include "profiler/format/environment.hpp"
#include "profiler/format/fields.hpp"
#include "profiler/format/references.hpp"

namespace stiva::profiler {
namespace {

using Json = nlohmann::json;

constexpr std::size_t max_file_bytes = std::size_t{128} << 20;
constexpr int max_nesting = 64;

[[noreturn]] void refuse(const std::string& cause) { throw std::runtime_error(cause); }

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

[[noreturn]] void refuse_unopened(const std::string& path, int error) {
  std::string cause = std::string("cannot be opened: ") + std::strerror(error);
  std::error_code ignored;
  if (error == ENOENT && std::filesystem::exists(with_tag(path, "0"), ignored))
    cause += "; under MPI each rank writes its own, so name " + detail::quote(with_tag(path, "0")) +
             " and the other ranks' files";
  refuse(cause);
}

/// Counts as it reads, because a pipe has no size to ask for.
std::string read_text(const std::string& path) {
  const std::unique_ptr<std::FILE, CloseFile> file(std::fopen(path.c_str(), "rb"));
  if (!file) refuse_unopened(path, errno);
  std::string text;
  std::array<char, 1 << 16> chunk;
  while (std::feof(file.get()) == 0) {
    const std::size_t size = std::fread(chunk.data(), 1, chunk.size(), file.get());
    if (std::ferror(file.get()) != 0) refuse(std::string("cannot be read: ") + std::strerror(errno));
    if (text.size() + size > max_file_bytes)
      refuse("is larger than the limit of " + detail::format_size(max_file_bytes));
    text.append(chunk.data(), size);
  }
  return text;
}

/// The parser has no such limit, and its callback takes time quadratic in the length of an array.
void check_nesting(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '"') in_string = !in_string;
    if (in_string) {
      if (letter == '\\') ++i;
    } else if (letter == '[' || letter == '{') {
      if (++depth > max_nesting) refuse("is nested deeper than the limit of " + std::to_string(max_nesting));
    } else if (letter == ']' || letter == '}') {
      --depth;
    }
  }
}

Json parse(const std::string& text) {
  if (text.find_first_not_of(" \t\r\n") == std::string::npos) refuse("is empty");
  check_nesting(text);
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    if (error.byte > text.size())
      refuse("is cut off after " + std::to_string(text.size()) +
             " bytes: the program crashed or is still running, or the file was copied in part");
    const auto line = 1 + std::count(text.data(), text.data() + error.byte - 1, '\n');
    refuse("is not a Stiva profile: it is not JSON in UTF-8 (line " + std::to_string(line) + ", byte " +
           std::to_string(error.byte) + ")");
  } catch (const Json::out_of_range&) {
    refuse("is not a Stiva profile: it holds a number that is out of range");
  }
}

void expect(bool is_met, const char* fault) {
  if (!is_met) throw BadField{"", fault};
}

struct Reader {
  static void read(const Json& json, std::uint64_t& number) {
    expect(json.is_number_unsigned(), "must be a whole number from 0 to 2^64 - 1");
    number = json.get<std::uint64_t>();
  }

  static void read(const Json& json, bool& flag) {
    expect(json.is_boolean(), "must be true or false");
    flag = json.get<bool>();
  }

  static void read(const Json& json, std::string& string) {
    expect(json.is_string(), "must be a string");
    string = json.get_ref<const std::string&>();
  }

  template <class Enum>
  static void read_name(const Json& json, Enum& value, const auto& names, const char* fault) {
    std::string name;
    read(json, name);
    const auto* found = std::ranges::find(names, name);
    expect(found != std::end(names), fault);
    value = static_cast<Enum>(found - names);
  }

  static void read(const Json& json, Kind& kind) {
    read_name(json, kind, kind_names, "must be allocation, block, scratch or buffer");
  }

  static void read(const Json& json, Ending& ending) {
    read_name(json, ending, ending_names, "must be running, finalize, exit, signal or exception");
  }

  static void read(const Json& json, Call& call) {
    read_name(json, call, call_names, "must be parallel_reduce, parallel_scan or deep_copy");
  }

  template <class T>
  static void read(const Json& json, std::optional<T>& value) {
    if (!json.is_null()) read(json, value.emplace());
  }

  template <class T>
  static void read(const Json& json, std::vector<T>& items) {
    expect(json.is_array(), "must be an array");
    try {
      for (const Json& item : json) read(item, items.emplace_back());
    } catch (BadField& bad) {
      bad.path.insert(0, '[' + std::to_string(items.size() - 1) + ']');
      throw;
    }
  }

  template <class Record>
  static void read(const Json& json, Record& record) {
    expect(json.is_object(), "must be an object");
    for_each_field(
        record, [&](const char* key, auto& value, auto... added) { read_field(json, key, value, added...); });
  }

  template <class T, class... MaybeAdded>
  static void read_field(const Json& object, std::string_view key, T& value, MaybeAdded... /*added*/) {
    constexpr bool is_optional = sizeof...(MaybeAdded) > 0 || requires { value.has_value(); };
    try {
      const auto found = object.find(key);
      expect(found != object.end() || is_optional, "is missing");
      if (found != object.end()) read(*found, value);
    } catch (BadField& bad) {
      bad.path.insert(0, '.' + std::string(key));
      throw;
    }
  }
};

void check_version(const Json& json) {
  const auto format = json.find("format");
  if (format == json.end() || *format != std::string(format_name))
    refuse(R"(is not a Stiva profile: it is JSON, but lacks "format": "stiva-profile")");
  std::uint64_t version = 0;
  Reader::read_field(json, "format_version", version);
  if (version == 0) throw BadField{".format_version", "must be 1 or more"};
  if (version > newest_format_version)
    refuse("has format version " + std::to_string(version) + ", and this stiva reads up to version " +
           std::to_string(newest_format_version) + ": use a newer stiva");
}

/// Release 0.1 kept one window, under another key.
void migrate(const Json& json, Profile& profile) {
  std::optional<Window> detail;
  Reader::read_field(json, "detail", detail);
  if (detail && !detail->time_ns.empty()) profile.windows = {std::move(*detail)};
}

thread_local const std::string* path_being_read = nullptr;

/// std::bad_alloc would abort instead, because the parser's destructors allocate.
[[noreturn]] void exit_for_lack_of_memory() {
  static std::mutex first_only;
  first_only.lock();
  const bool is_reading = path_being_read != nullptr;
  std::fprintf(stderr, "stiva: out of memory%s%s; allow more (see ulimit -v), or use a larger machine\n",
               is_reading ? " while reading " : "", is_reading ? path_being_read->c_str() : "");
  std::_Exit(2);
}

}  // namespace

Profile read_profile(const std::string& path) {
  std::set_new_handler(exit_for_lack_of_memory);
  const std::string quoted = detail::quote(path);
  path_being_read = &quoted;
  const std::unique_ptr<const std::string*, void (*)(const std::string**)> reset(
      &path_being_read, [](const std::string** pointer) { *pointer = nullptr; });
  try {
    const Json json = parse(read_text(path));
    check_version(json);
    Profile profile;
    Reader::read(json, profile);
    migrate(json, profile);
    check_references(profile);
    return profile;
  } catch (const BadField& bad) {
    refuse(quoted + " is damaged: " + bad.path.substr(1) + ' ' + bad.fault);
  } catch (const std::runtime_error& error) {
    refuse(quoted + ' ' + error.what());
  }
}

void for_each_profile(const std::vector<std::string>& paths,
                      const std::function<void(std::size_t, const Profile&)>& visit) {
  const std::size_t max_ahead = 2 * std::clamp(std::thread::hardware_concurrency(), 1U, 4U);
  std::deque<std::future<Profile>> ahead;
  for (std::size_t position = 0; position < paths.size(); ++position) {
    // With both policies, a process that may start no more threads reads the file itself.
    while (ahead.size() < max_ahead && position + ahead.size() < paths.size())
      ahead.push_back(std::async(std::launch::async | std::launch::deferred, read_profile,
                                 paths[position + ahead.size()]));
    visit(position, ahead.front().get());
    ahead.pop_front();
  }
}

}  // namespace stiva::profiler
