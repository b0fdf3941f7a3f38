#include "apps/server/config/files.h"

#include <fmt/core.h>
#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "store/shared/settings.h"

namespace mayfly::config {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_bytes = 1 << 20;
constexpr std::size_t most_files = 256;
constexpr std::size_t deepest_include = 16;

/// Reads one byte past `limit` at most. Failures are blamed on the directive that names the file.
std::string text_of(const std::string& path, std::size_t limit, const Directive& source) {
  std::string text(limit + 1, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (file.fail() && !file.eof()) {
    const std::string cause = std::generic_category().message(errno);
    source.refuse(fmt::format("cannot read {}: {}", path, cause));
  }
  text.resize(static_cast<std::size_t>(file.gcount()));
  return text;
}

/// A pattern may match nothing, but a plain name must be there.
std::vector<std::string> paths_matching(const std::string& pattern, const Directive& source) {
  if (source.values[0].find_first_of("*?[") == std::string::npos) return {pattern};
  glob_t found{};
  const auto unreadable = [](const char*, int error) { return error == ENOENT ? 0 : 1; };
  const int result = glob(pattern.c_str(), 0, unreadable, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  if (result != 0 && result != GLOB_NOMATCH) {
    source.refuse(fmt::format("cannot list the files that match {}", pattern));
  }
  return paths;
}

class Reader {
 public:
  void read(const std::string& path, const Directive& source) {
    const std::string text = text_of(path, bytes_left_, source);
    if (text.size() > bytes_left_ || ++files_read_ > most_files) {
      source.refuse(fmt::format("{} takes the configuration past its limit of {} MiB in {} files",
                                path, most_bytes >> 20, most_files));
    }
    bytes_left_ -= text.size();
    open_.push_back(path);
    for (Directive& directive : parse(text, path)) {
      if (directive.name == "include") {
        include(directive);
        continue;
      }
      if (directive.name == "dir" && resolve(directive)) dir_ = directive.values[0];
      directives_.push_back(std::move(directive));
    }
    open_.pop_back();
  }

  void include(const Directive& directive) {
    if (directive.values.size() != 1) directive.refuse("include takes one path or pattern");
    if (open_.size() > deepest_include) {
      directive.refuse(fmt::format("includes are nested more than {} deep", deepest_include));
    }
    for (const std::string& path : paths_matching(dir_ / directive.values[0], directive)) {
      std::error_code ignored;
      const auto is_it = [&](const auto& open) { return fs::equivalent(open, path, ignored); };
      if (std::ranges::any_of(open_, is_it)) {
        directive.refuse(fmt::format("{} includes itself", path));
      }
      // It would wait for a writer for ever.
      if (fs::is_fifo(path, ignored)) directive.refuse(fmt::format("{} is a pipe", path));
      read(path, directive);
    }
  }

  Directives finish() {
    for (Directive& directive : directives_) {
      const store::Setting* const setting = store::setting_named(directive.name);
      if (setting != nullptr && setting->is(store::Setting::path)) resolve(directive);
    }
    return std::move(directives_);
  }

 private:
  /// Returns whether the directive names one path.
  bool resolve(Directive& directive) const {
    if (directive.values.size() != 1 || directive.values[0].empty()) return false;
    directive.values[0] = dir_ / directive.values[0];
    return true;
  }

  Directives directives_;
  fs::path dir_;
  std::vector<std::string> open_;
  std::size_t bytes_left_ = most_bytes;
  std::size_t files_read_ = 0;
};

}  // namespace

Directives read_file(const std::string& path) {
  Reader reader;
  reader.read(path, {});
  return reader.finish();
}

Directives read_included(const Directive& include) {
  Reader reader;
  reader.include(include);
  return reader.finish();
}

std::string read_password(const Directive& directive) {
  constexpr std::size_t longest = 4096;
  const std::string& path = directive.values.at(0);
  std::string text = text_of(path, longest, directive);
  if (text.size() > longest) {
    directive.refuse(fmt::format("{} is too long for a password: over {} bytes", path, longest));
  }
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  text.erase(text.find_last_not_of("\r\n") + 1);
  if (text.empty() || text.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos) {
    directive.refuse(fmt::format("{} must hold the password as one line of UTF-8", path));
  }
  return text;
}

}  // namespace mayfly::config
