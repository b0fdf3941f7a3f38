#pragma once

#include <bit>
#include <cstring>
#include <string_view>

#include "resp/numbers.h"

/// How list elements are stored. Each is a tag and a body, and equal texts are stored alike.
///
///     0 to 127    that many bytes of text
///     128 to 191  low byte of the size, text, that byte again; the tag has 6 more bits of the size
///     192 to 246  nothing: it is one of the numbers 0 to 54
///     247 to 254  a number in 1 to 8 bytes
///     255         size in 4 bytes, text, the size again
///
/// In a run of elements there is a link byte before and after every body: the XOR of the tags on
/// its two sides, with 0 beyond the ends. So one byte an element serves for walking either way.
namespace mayfly::store {

/// A view of an element in a run.
struct StoredElement {
  static_assert(std::endian::native == std::endian::little);
  static constexpr std::size_t medium_text = 128;
  static constexpr std::size_t tiny_number = 192;
  static constexpr std::size_t sized_number = 247;
  static constexpr std::size_t long_text = 255;

  static bool is_number(std::size_t tag) { return tag >= tiny_number && tag != long_text; }
  /// How many bytes of size stand on each side of the text.
  static std::size_t margin(std::size_t tag) {
    if (tag < medium_text) return 0;
    return tag == long_text ? sizeof(std::uint32_t) : 1;
  }

  std::string_view text() const {
    return {body.data() + margin(tag), body.size() - 2 * margin(tag)};
  }
  std::uint64_t number() const {
    std::uint64_t value = body.empty() ? tag - tiny_number : 0;
    std::memcpy(&value, body.data(), body.size());
    return value;
  }

  /// Calls `use` with its text, which lasts for that call.
  template <class Use>
  void read(Use&& use) const {
    if (!is_number(tag)) return use(text());
    use(resp::NumberText(static_cast<std::int64_t>(number())).view());
  }

  std::size_t tag;
  std::string_view body;
};

inline void flip_link(char& link, std::size_t bits) {
  link = static_cast<char>(static_cast<unsigned char>(link) ^ bits);
}

/// Stands on a link of a run, and knows the tag before it.
struct RunCursor {
  static RunCursor at_start(std::string_view run) { return {run.data(), 0}; }
  static RunCursor at_end(std::string_view run) { return {&run.back(), byte(&run.back())}; }

  StoredElement next() {
    tag_before ^= byte(link);
    const std::string_view body(link + 1, body_size(1));
    link += body.size() + 1;
    return {tag_before, body};
  }
  StoredElement previous() {
    const std::size_t size = body_size(-1);
    const StoredElement element{tag_before, {link - size, size}};
    link -= size + 1;
    tag_before ^= byte(link);
    return element;
  }

  const char* link;
  std::size_t tag_before;

 private:
  static std::size_t byte(const char* at) { return static_cast<unsigned char>(*at); }

  /// Of the element that `tag_before` describes, which lies on the given side of the link.
  std::size_t body_size(std::ptrdiff_t side) const {
    using Form = StoredElement;
    const std::size_t tag = tag_before;
    if (tag < Form::medium_text) return tag;
    if (tag < Form::tiny_number) return ((tag - Form::medium_text) << 8 | byte(link + side)) + 2;
    if (tag < Form::sized_number) return 0;
    if (tag < Form::long_text) return tag - Form::sized_number + 1;
    std::uint32_t size = 0;
    std::memcpy(&size, side > 0 ? link + 1 : link - sizeof size, sizeof size);
    return size + 2 * sizeof size;
  }
};

/// An element to store or to look for. It keeps a view of the text that it was made from.
class ListElement {
 public:
  explicit ListElement(std::string_view text) : text_(text) {
    const bool numeric = !text.empty() && text[0] >= '0' && text[0] <= '9';
    const auto number = numeric ? resp::parse_integer(text) : std::nullopt;
    number ? describe_number(static_cast<std::uint64_t>(*number)) : describe_text();
  }

  /// With one link.
  std::size_t size() const { return body_size_ + 1; }

  /// Fills `size()` bytes that were opened in front of a link, and mends that link.
  void write(char* at, std::size_t tag_before) const {
    *at++ = static_cast<char>(tag_before ^ tag_);
    flip_link(at[body_size_], tag_before ^ tag_);
    if (Form::is_number(tag_)) {
      std::memcpy(at, &detail_, body_size_);
      return;
    }
    const std::size_t margin = Form::margin(tag_);
    text_.copy(at + margin, text_.size());
    if (margin == 0) return;
    std::memcpy(at, &detail_, margin);
    std::memcpy(at + body_size_ - margin, &detail_, margin);
  }

  bool matches(StoredElement stored) const {
    if (stored.tag != tag_) return false;
    return Form::is_number(tag_) ? stored.number() == detail_ : stored.text() == text_;
  }

 private:
  using Form = StoredElement;

  void describe_number(std::uint64_t number) {
    const bool tiny = number < Form::sized_number - Form::tiny_number;
    detail_ = number;
    body_size_ = tiny ? 0 : (std::bit_width(number) + 7) / 8;
    tag_ = tiny ? Form::tiny_number + number : Form::sized_number + body_size_ - 1;
  }
  void describe_text() {
    detail_ = text_.size();
    tag_ = detail_ < Form::medium_text ? detail_ : Form::medium_text + (detail_ >> 8);
    if (tag_ >= Form::tiny_number) tag_ = Form::long_text;
    body_size_ = detail_ + 2 * Form::margin(tag_);
  }

  std::string_view text_;
  /// The number, or the size of the text.
  std::uint64_t detail_ = 0;
  std::size_t tag_ = 0;
  std::size_t body_size_ = 0;
};

}  // namespace mayfly::store
