// SPDX-License-Identifier: Apache-2.0
// stiva-symbols PID ADDRESS...: the source lines of return addresses in a running process. The plug-in starts
// it, so that debug information is read neither in the program's memory nor by a library that the program
// loads. For each frame, the innermost first, it prints "ADDRESS OFFSET LINE MODULE\0FILE\0FUNCTION\0".
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include "profiler/format/profile.hpp"
#include "profiler/symbols/names.hpp"

namespace stiva::profiler {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_text_bytes = 512;

std::string readable(const char* symbol) {
  if (symbol == nullptr) return "";
  const std::string name(symbol, std::strcspn(symbol, "@"));
  if (!name.starts_with("_Z")) return short_function_name(name);
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return demangled ? short_function_name(demangled.get()) : name;
}

const char* text_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
}

Dwarf_Word number_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&die, name, &attribute), &number);
  return number;
}

std::string function_of(Dwarf_Die& die) {
  const char* const symbol = text_of(die, DW_AT_linkage_name);
  return readable(symbol != nullptr ? symbol : text_of(die, DW_AT_name));
}

/// One compilation unit. Its functions are listed once, since libdw would walk all of it for each address.
class Unit {
 public:
  explicit Unit(const Dwarf_Die& die) : die_(die) { list_functions(die_); }

  /// `frame` has the module and the function's symbol.
  std::vector<Frame> frames_at(Dwarf_Addr address, Frame frame) {
    Dwarf_Line* const line = dwarf_getsrc_die(&die_, address);
    int number = 0;
    if (line == nullptr || dwarf_lineno(line, &number) != 0) return {frame};
    frame.file = path_of(dwarf_linesrc(line, nullptr, nullptr));
    frame.line = number;

    std::vector<Dwarf_Die> inlined;
    if (auto next = functions_.upper_bound(address); next != functions_.begin())
      find_inlined(std::prev(next)->second, address, inlined);
    Dwarf_Files* files = nullptr;
    dwarf_getsrcfiles(&die_, &files, nullptr);
    std::vector<Frame> frames;
    for (; !inlined.empty(); inlined.pop_back()) {
      Dwarf_Die& call = inlined.back();
      frames.emplace_back(frame).function = function_of(call);
      frame.file = path_of(dwarf_filesrc(files, number_of(call, DW_AT_call_file), nullptr, nullptr));
      frame.line = number_of(call, DW_AT_call_line);
    }
    frames.push_back(frame);
    return frames;
  }

 private:
  void list_functions(Dwarf_Die& parent) {
    Dwarf_Die die;
    for (int end = dwarf_child(&parent, &die); end == 0; end = dwarf_siblingof(&die, &die)) {
      const int tag = dwarf_tag(&die);
      Dwarf_Addr base = 0, begin = 0, past = 0;
      for (std::ptrdiff_t next = 0;
           tag == DW_TAG_subprogram && (next = dwarf_ranges(&die, next, &base, &begin, &past)) > 0;)
        functions_.emplace(begin, die);
      if (tag != DW_TAG_inlined_subroutine) list_functions(die);
    }
  }

  /// The outermost first.
  static void find_inlined(Dwarf_Die& scope, Dwarf_Addr address, std::vector<Dwarf_Die>& calls) {
    Dwarf_Die die;
    for (int end = dwarf_child(&scope, &die); end == 0; end = dwarf_siblingof(&die, &die)) {
      if (dwarf_haspc(&die, address) != 1) continue;
      if (dwarf_tag(&die) == DW_TAG_inlined_subroutine) calls.push_back(die);
      return find_inlined(die, address, calls);
    }
  }

  std::string path_of(const char* file) {
    if (file == nullptr) return "";
    const char* const directory = text_of(die_, DW_AT_comp_dir);
    return (fs::path(directory == nullptr ? "" : directory) / file).lexically_normal();
  }

  Dwarf_Die die_;
  std::map<Dwarf_Addr, Dwarf_Die> functions_;
};

/// Clang writes no index of addresses, without which libdw's own look-up finds nothing.
Dwarf_Die* find_unit(Dwfl_Module* module, Dwarf_Addr address, Dwarf_Addr& bias) {
  Dwarf_Die* unit = dwfl_module_addrdie(module, address, &bias);
  if (unit != nullptr && dwarf_haspc(unit, address - bias) == 1) return unit;
  for (unit = nullptr; (unit = dwfl_module_nextcu(module, unit, &bias)) != nullptr;)
    if (dwarf_haspc(unit, address - bias) == 1) break;
  return unit;
}

std::vector<Frame> frames_at(Dwfl* process, Dwarf_Addr address, std::map<Dwarf_Die*, Unit>& units) {
  Dwfl_Module* const module = dwfl_addrmodule(process, address);
  if (module == nullptr) return {Frame{"", "", 0, "", address}};
  Frame frame;
  frame.module =
      fs::path(dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr))
          .filename();
  // The first are the plug-in's own frames, and the C library's debug information takes long to unpack.
  if (frame.module.starts_with("libstiva_profiler") || frame.module.starts_with("libstiva_autopool") ||
      frame.module.starts_with("libc.so") || frame.module.starts_with("ld-linux"))
    return {};
  Dwarf_Addr bias = 0;
  dwfl_module_getelf(module, &bias);
  frame.offset = address - bias;
  GElf_Off offset = 0;
  GElf_Sym symbol{};
  const char* const name = dwfl_module_addrinfo(module, address, &offset, &symbol, nullptr, nullptr, nullptr);
  if (name != nullptr && offset < symbol.st_size) frame.function = readable(name);
  Dwarf_Die* const unit = find_unit(module, address, bias);
  if (unit == nullptr) return {frame};
  return units.try_emplace(unit, *unit).first->second.frames_at(address - bias, frame);
}

int print_frames(int argc, char** argv) {
  Dwfl_Callbacks callbacks{};
  callbacks.find_elf = dwfl_linux_proc_find_elf;
  callbacks.find_debuginfo = dwfl_standard_find_debuginfo;
  const std::unique_ptr<Dwfl, void (*)(Dwfl*)> process(dwfl_begin(&callbacks), dwfl_end);
  if (argc < 2 || dwfl_linux_proc_report(process.get(), std::stoi(argv[1])) != 0) return 2;
  dwfl_report_end(process.get(), nullptr, nullptr);
  std::map<Dwarf_Die*, Unit> units;
  for (int i = 2; i < argc; ++i) {
    // A return address lies after its call, and may be on the next line.
    for (const Frame& frame : frames_at(process.get(), std::stoull(argv[i]) - 1, units)) {
      std::string line =
          std::string(argv[i]) + ' ' + std::to_string(frame.offset) + ' ' + std::to_string(frame.line) + ' ';
      for (const std::string* text : {&frame.module, &frame.file, &frame.function})
        line += text->substr(text->size() - std::min(text->size(), max_text_bytes)) + '\0';
      std::fwrite(line.data(), 1, line.size(), stdout);
    }
    std::fflush(stdout);
  }
  return 0;
}

}  // namespace
}  // namespace stiva::profiler

int main(int argc, char** argv) {
  try {
    return stiva::profiler::print_frames(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "stiva-symbols: %s\n", error.what());
    return 2;
  }
}
