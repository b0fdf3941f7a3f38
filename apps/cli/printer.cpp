#include "printer.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <fmt/chrono.h>

#include <nlohmann/json.hpp>

#include "resp/numbers.h"

namespace mayfly::cli {
namespace {

using client::Reply;
using Json = nlohmann::ordered_json;
using Kind = Reply::Kind;

bool is_utf8(const std::string& text) {
  try {
    Json(text).dump();
    return true;
  } catch (const Json::type_error&) {
    return false;
  }
}

std::string escaped(std::string_view text) {
  const std::string copy(text);
  // fmt keeps other alphabets readable, but misreads what follows a broken sequence.
  return is_utf8(copy) ? fmt::format("{:?}", text) : '"' + absl::CHexEscape(copy) + '"';
}

Json json_of(const std::string& text) {
  return is_utf8(text) ? Json(text) : Json{{"base64", absl::Base64Escape(text)}};
}

/// An object, unless a key cannot be an object's: then a list of pairs.
Json json_map(const std::vector<std::pair<Json, Json>>& pairs) {
  nlohmann::json object = nlohmann::json::object();
  for (const auto& [key, value] : pairs) {
    if (!key.is_string() || !object.emplace(key.get<std::string>(), value).second) return pairs;
  }
  return object;
}

Json json_of(const Reply& reply) {
  switch (reply.kind) {
    case Kind::null: return nullptr;
    case Kind::integer: return reply.number;
    case Kind::boolean: return reply.number != 0;
    case Kind::error: return {{"error", json_of(reply.text)}};
    case Kind::real: {
      const auto number = resp::parse_double(reply.text);
      return number && std::isfinite(*number) ? Json(*number) : Json(reply.text);
    }
    case Kind::list: {
      Json list = Json::array();
      for (const Reply& element : reply.elements) list.push_back(json_of(element));
      return list;
    }
    case Kind::map: {
      std::vector<std::pair<Json, Json>> pairs;
      for (std::size_t i = 0; i + 1 < reply.elements.size(); i += 2) {
        pairs.emplace_back(json_of(reply.elements[i]), json_of(reply.elements[i + 1]));
      }
      return json_map(pairs);
    }
    default: return json_of(reply.text);
  }
}

void write_line(std::string_view line) {
  fmt::print("{}\n", line);
  if (std::fflush(stdout) != 0) throw std::system_error(errno, std::generic_category(), "output");
}

void write_json(const Json& json) { write_line(json.dump(-1, ' ', /*ensure_ascii=*/true)); }

void flatten(const Reply& reply, std::vector<std::string_view>& texts) {
  if (reply.kind == Kind::boolean) {
    texts.emplace_back(reply.number != 0 ? "1" : "0");
  } else if (reply.kind != Kind::list && reply.kind != Kind::map) {
    texts.emplace_back(reply.text);
  }
  for (const Reply& element : reply.elements) flatten(element, texts);
}

/// Keeps the line breaks of a report such as INFO's.
std::string harmless_lines(const std::string& text) {
  std::string lines;
  std::istringstream input(absl::StrReplaceAll(text, {{"\r\n", "\n"}}));
  for (std::string line; std::getline(input, line);) lines += harmless(line) + '\n';
  if (!lines.empty()) lines.pop_back();
  return lines;
}

}  // namespace

std::string harmless(std::string_view text) {
  const std::string whole = escaped(text);
  return absl::StrReplaceAll(whole.substr(1, whole.size() - 2), {{"\\\"", "\""}, {"\\'", "'"}});
}

std::string Printer::quoted(std::string_view text) const {
  return format_ == Format::raw ? std::string(text) : escaped(text);
}

std::string Printer::lines(const Reply& reply, std::size_t indent) const {
  switch (reply.kind) {
    case Kind::null: return "(nil)";
    case Kind::status: return harmless_lines(reply.text);
    case Kind::string: return quoted(reply.text);
    case Kind::integer: return fmt::format("(integer) {}", reply.number);
    case Kind::real: return "(double) " + harmless(reply.text);
    case Kind::boolean: return reply.number != 0 ? "(true)" : "(false)";
    case Kind::error: return "(error) " + harmless(reply.text);
    case Kind::list:
    case Kind::map: break;
  }
  if (reply.elements.empty()) return "(empty)";

  const bool is_map = reply.kind == Kind::map;
  const std::size_t count = reply.elements.size() / (is_map ? 2 : 1);
  const std::size_t width = std::to_string(count).size();
  std::string text;
  auto element = reply.elements.begin();
  for (std::size_t place = 1; place <= count; ++place) {
    std::string label = fmt::format("{:>{}}) ", place, width);
    if (is_map) label += lines(*element++, indent + label.size()) + " => ";
    if (place > 1) text += '\n' + std::string(indent, ' ');
    text += label + lines(*element++, indent + label.size());
  }
  return text;
}

void Printer::print(const Reply& reply) const {
  if (format_ == Format::json) return write_json(json_of(reply));
  if (reply.kind == Kind::error) return fmt::print(stderr, "{}\n", lines(reply, 0));
  if (format_ == Format::text) return write_line(lines(reply, 0));
  std::vector<std::string_view> texts;
  flatten(reply, texts);
  for (const std::string_view text : texts) write_line(text);
}

void Printer::print(const client::Event& event) const {
  const std::int64_t millis = event.time.time_since_epoch().count();
  if (format_ == Format::json) {
    return write_json({{"event", json_of(event.name)},
                       {"key", json_of(event.key)},
                       {"database", event.database},
                       {"time", millis}});
  }
  write_line(fmt::format("{:%FT%T}.{:03}Z db{} {} {}", fmt::gmtime(millis / 1000), millis % 1000,
                         event.database, harmless(event.name), quoted(event.key)));
}

void Printer::print(const client::Message& message) const {
  if (format_ == Format::json) {
    return write_json({{"channel", json_of(message.channel)}, {"message", json_of(message.text)}});
  }
  write_line(quoted(message.channel) + ' ' + quoted(message.text));
}

void Printer::print(const client::FeedEntry& entry) const {
  if (format_ == Format::json) {
    std::vector<std::pair<Json, Json>> fields;
    for (const auto& [name, value] : entry.fields)
      fields.emplace_back(json_of(name), json_of(value));
    return write_json({{"id", json_of(entry.id)}, {"fields", json_map(fields)}});
  }
  std::string line = harmless(entry.id);
  for (const auto& [name, value] : entry.fields) line += ' ' + harmless(name) + '=' + quoted(value);
  write_line(line);
}

void Printer::print(const client::Missed& missed) const {
  if (format_ == Format::json) {
    return write_json({{"missed", missed.count ? Json(*missed.count) : Json()}});
  }
  fmt::print(stderr, "{}\n",
             missed.count ? fmt::format("(missed {})", *missed.count)
                          : "(connected again; what happened meanwhile is missed)");
}

}  // namespace mayfly::cli
