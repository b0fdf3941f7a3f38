#include "net/client/deliveries.h"

#include "mayfly/client.h"
#include "resp/reader.h"

namespace mayfly::client {

std::vector<caf::message> unpack_delivery(const wire::Delivery& delivery) {
  const Subscription subscription{delivery.id};
  std::vector<caf::message> messages;
  if (delivery.missed > 0)
    messages.push_back(caf::make_message(Missed{subscription, delivery.missed}));

  std::string_view rest = delivery.packed;
  const auto next = [&rest] {
    const auto token = resp::read_token(rest);
    if (!token) throw resp::ProtocolError("a delivery ends inside an event");
    return *token;
  };
  const auto text = [&next] { return std::string(next().text); };
  while (!rest.empty()) {
    next();
    const bool is_event = next().text == "event";
    next();
    if (is_event) {
      Event event{subscription, text(), text(), static_cast<int>(next().number)};
      event.time += std::chrono::milliseconds(next().number);
      messages.push_back(caf::make_message(std::move(event)));
    } else {
      messages.push_back(caf::make_message(Message{subscription, text(), text()}));
    }
  }
  return messages;
}

}  // namespace mayfly::client
