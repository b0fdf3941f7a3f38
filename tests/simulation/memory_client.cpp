#include "tests/simulation/memory_client.h"

#include "resp/reader.h"
#include "store/run/admission.h"

namespace mayfly::test {

void MemoryClient::write_words(Words request) {
  requests_.push_back(std::move(request));
  if (!closed()) wake();
}

Words MemoryClient::take() {
  Words replies;
  std::string_view unread = arrived_.view();
  while (const auto reply = resp::skip_reply(unread)) replies.emplace_back(*reply);
  arrived_.consume(arrived_.size() - unread.size());
  return replies;
}

void MemoryClient::read_at_most(std::size_t bytes) {
  appetite_ = bytes;
  if (!closed()) flush_soon();
}

void MemoryClient::offer(store::Batch& batch, std::size_t quota) {
  for (; quota > 0 && has_input(); --quota) {
    const Words& request = requests_[offered_++];
    const std::size_t first_arg = batch.args.size();
    batch.args.insert(batch.args.end(), request.begin(), request.end());
    if (!store::admit(batch, session(), first_arg)) return;
  }
}

void MemoryClient::release() {
  for (; offered_ > 0; --offered_) requests_.pop_front();
}

void MemoryClient::transmit() {
  const std::string_view bytes = output().substr(0, appetite_);
  arrived_.append(bytes);
  appetite_ -= bytes.size();
  sent(bytes.size());
}

void MemoryClient::describe_transport(store::ClientFacts& facts) const {
  facts.remote_address = "memory";
}

}  // namespace mayfly::test
