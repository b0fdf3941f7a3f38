#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "resp/buffer.h"
#include "store/basics.h"

namespace mayfly::store {

/// Something for clients that is not the plain reply to their own request.
struct Notice {
  enum class Kind : std::uint8_t {
    /// A message, encoded as an array. A RESP3 client gets it as a push.
    push,
    /// A reply that must keep its place among pushes.
    reply,
    /// The reply that the client was waiting for: it may go on.
    last_reply,
    /// The client is blocked, and should have its command tried again with all of its keys held.
    retry,
    close,
  };

  Kind kind;
  /// Of the request that caused it, in its batch.
  std::uint32_t position;
  std::span<const ClientAddress> recipients;
  std::string_view bytes;
};

/// Notices in the order that they were sent, packed together.
class Notices {
 public:
  bool empty() const { return ends_.empty(); }
  std::size_t size() const { return ends_.size(); }
  std::size_t footprint() const {
    return bytes_.size() + recipients_.size() * sizeof(ClientAddress) + size() * sizeof(End);
  }

  /// For the notices that follow.
  void set_position(std::uint32_t position) { position_ = position; }
  std::uint32_t position() const { return position_; }
  /// Append a notice's bytes here, then `send` it.
  resp::Buffer& draft() { return bytes_; }
  void send(Notice::Kind kind, std::span<const ClientAddress> recipients) {
    recipients_.insert(recipients_.end(), recipients.begin(), recipients.end());
    ends_.push_back({bytes_.size(), recipients_.size(), position_, kind});
  }
  void send(Notice::Kind kind, ClientAddress recipient, std::string_view bytes = {}) {
    bytes_.append(bytes);
    send(kind, {&recipient, 1});
  }

  Notice operator[](std::size_t index) const {
    const End start = index == 0 ? End{} : ends_[index - 1];
    const End& end = ends_[index];
    return {end.kind, end.position,
            std::span(recipients_).subspan(start.recipients, end.recipients - start.recipients),
            bytes_.view().substr(start.bytes, end.bytes - start.bytes)};
  }

  /// Gives the memory back if there is more of it than `keep`.
  void reset(std::size_t keep) {
    if (footprint() > keep) *this = {};
    bytes_.clear();
    recipients_.clear();
    ends_.clear();
  }

 private:
  struct End {
    std::size_t bytes;
    std::size_t recipients;
    std::uint32_t position;
    Notice::Kind kind;
  };

  resp::Buffer bytes_;
  std::vector<ClientAddress> recipients_;
  std::vector<End> ends_;
  std::uint32_t position_ = 0;
};

}  // namespace mayfly::store
