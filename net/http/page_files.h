#pragma once

#include <optional>
#include <string_view>

namespace mayfly::net::http {

struct PageFile {
  std::string_view type;
  std::string_view content;
};

/// The page's files, which are part of the program.
std::optional<PageFile> page_file_at(std::string_view path);

}  // namespace mayfly::net::http
