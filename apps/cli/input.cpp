#include "input.h"

#include <array>
#include <cerrno>
#include <iostream>
#include <system_error>

namespace mayfly::cli {

std::optional<InputLine> read_line() {
  constexpr std::size_t longest_line = std::size_t{1} << 30;
  // A power of two and a terminator, so that the text's capacity doubles to the limit exactly.
  std::array<char, (std::size_t{1} << 16) + 1> piece;
  InputLine line;
  do {
    std::cin.clear();
    std::cin.getline(piece.data(), piece.size());
    if (std::cin.bad()) {
      throw std::system_error(errno, std::generic_category(), "cannot read standard input");
    }
    const auto size = static_cast<std::size_t>(std::cin.gcount()) - (std::cin.good() ? 1 : 0);
    line.too_long |= line.text.size() + size > longest_line;
    if (!line.too_long) line.text.append(piece.data(), size);
  } while (std::cin.rdstate() == std::ios::failbit);
  if (std::cin.eof() && line.text.empty()) return std::nullopt;
  return line;
}

}  // namespace mayfly::cli
