#pragma once

#include <caf/atom.hpp>
#include <caf/error.hpp>
#include <caf/make_message.hpp>
#include <cstdint>
#include <string>

namespace mayfly::client {

inline constexpr caf::atom_value error_category = caf::atom("mayfly");

/// The codes of Mayfly's `caf::error`s. Compare directly: `error == Errc::refused`.
enum class Errc : std::uint8_t {
  /// The server answered with an error, or the call was not valid.
  refused = 1,
  /// There is no connection. The call was not sent.
  unreachable,
  /// The connection was lost. The call may or may not have taken effect.
  connection_lost,
  /// The transaction did not run: a watched key changed, or the connection was lost meanwhile.
  aborted,
  /// Too many calls are waiting for their replies. The call was not sent.
  overloaded,
  /// The other side speaks another version of the messages, or is not Mayfly.
  incompatible,
  /// `configure` was not called on the actor system's configuration.
  not_configured,
};

inline caf::error make_error(Errc code) {
  return {static_cast<std::uint8_t>(code), error_category};
}

inline caf::error make_error(Errc code, std::string text) {
  return {static_cast<std::uint8_t>(code), error_category, caf::make_message(std::move(text))};
}

/// The cause in words. For `Errc::refused` it is the server's text, as in "ERR syntax error".
std::string text_of(const caf::error& error);

}  // namespace mayfly::client
