#pragma once

#include <absl/container/flat_hash_set.h>

#include <caf/io/basp/header.hpp>
#include <caf/node_id.hpp>
#include <stdexcept>
#include <vector>

#include "store/shared/settings.h"

namespace mayfly::net {

/// A peer broke CAF's protocol or passed a limit. The message names the cause.
struct BadPeer : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Decides which of one connection's frames CAF gets to see, since CAF would obey them all.
/// Only a handshake, Mayfly's own messages to the gateway and the end of their senders pass.
class Screen {
 public:
  using Header = caf::io::basp::header;

  Screen(caf::execution_unit& context, caf::actor_id gateway, const store::Settings& settings)
      : context_(context), gateway_(gateway), settings_(settings) {}

  /// The peer's, once it has shaken hands.
  const caf::node_id& node() const { return node_; }

  /// Call as soon as a header is in, before waiting for its payload. Throws BadPeer.
  /// A `stranger` has yet to give the password, and gets small limits.
  void check(const Header& header, bool stranger) const;
  /// Returns false if the frame is to be dropped, and may rewrite it. Throws BadPeer.
  bool pass(Header& header, std::vector<char>& payload);

 private:
  void read_handshake(const std::vector<char>& payload);
  bool pass_message(Header& header, std::vector<char>& payload);
  bool is_mayfly_message(const std::vector<char>& payload) const;
  template <class... Parts>
  void rewrite(Header& header, std::vector<char>& payload, Parts... parts) const;

  caf::execution_unit& context_;
  caf::actor_id gateway_;
  const store::Settings& settings_;
  caf::node_id node_;
  /// CAF keeps a proxy for each.
  absl::flat_hash_set<caf::actor_id> senders_;
};

}  // namespace mayfly::net
