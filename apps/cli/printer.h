#pragma once

#include <string>
#include <string_view>

#include "mayfly/calls.h"
#include "mayfly/subscriptions.h"

namespace mayfly::cli {

enum class Format : std::uint8_t { text, json, raw };

/// Escapes what is not printable, so that a terminal shows it instead of obeying it.
std::string harmless(std::string_view text);

/// Writes to standard output at once. Only `Format::raw` lets control codes through.
/// Throws std::system_error if the output cannot be written.
class Printer {
 public:
  explicit Printer(Format format) : format_(format) {}

  void print(const client::Reply& reply) const;
  void print(const client::Event& event) const;
  void print(const client::Message& message) const;
  void print(const client::FeedEntry& entry) const;
  void print(const client::Missed& missed) const;

 private:
  std::string quoted(std::string_view text) const;
  std::string lines(const client::Reply& reply, std::size_t indent) const;

  Format format_;
};

}  // namespace mayfly::cli
