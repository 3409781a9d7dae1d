// SPDX-License-Identifier: Apache-2.0
#include "profiler/format/write.hpp"

#include <nlohmann/json.hpp>

#include "profiler/format/fields.hpp"

namespace stiva::profiler {
namespace {

/// Appends as it goes: a document tree of full tables would take several times the plug-in's own memory.
class Writer {
 public:
  explicit Writer(std::uint64_t version)
      : text(R"({"format":")" + std::string(format_name) + R"(","format_version":)" +
             std::to_string(version)) {}

  void write(std::uint64_t number) { text += std::to_string(number); }
  void write(bool flag) { text += flag ? "true" : "false"; }
  template <class Enum>
    requires std::is_enum_v<Enum>
  void write(Enum value) {
    write(std::string(name_of(value)));
  }
  void write(const std::string& string) {
    text += nlohmann::json(string).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
  }

  template <class T>
  void write(const std::optional<T>& value) {
    if (value)
      write(*value);
    else
      text += "null";
  }

  template <class T>
  void write(const std::vector<T>& items) {
    text += '[';
    for (const T& item : items) {
      if (&item != items.data()) text += ',';
      if (std::is_class_v<T> && depth_ == 1) text += "\n ";
      write(item);
    }
    text += ']';
  }

  template <class Record>
    requires std::is_class_v<Record>
  void write(const Record& record) {
    text += '{';
    write_fields(record);
    text += '}';
  }

  template <class Record>
  void write_fields(const Record& record) {
    ++depth_;
    for_each_field(record, [&](const char* key, const auto& value, auto... /*added*/) {
      if (text.back() != '{') text += depth_ == 1 ? ",\n" : ",";
      text.append("\"").append(key).append("\":");
      this->write(value);
    });
    --depth_;
  }

  std::string text;

 private:
  int depth_ = 0;
};

}  // namespace

std::string to_text(const Profile& profile) {
  Writer writer(profile.is_finished() ? 1 : 2);
  writer.write_fields(profile);
  writer.text += "}\n";
  return std::move(writer.text);
}

bool is_of_run(std::string_view start, const std::string& run) {
  for (std::uint64_t version = 1; version <= newest_format_version; ++version) {
    Writer writer(version);
    writer.text += ",\n\"run\":";
    writer.write(run);
    if (start.starts_with(writer.text)) return true;
  }
  return false;
}

}  // namespace stiva::profiler
