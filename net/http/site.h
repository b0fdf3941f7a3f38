#pragma once

#include <memory>

#include "actors/lookout.h"
#include "net/http/port.h"

namespace mayfly::net::http {

/// Answers /healthz, /metrics and the page, and decides who may have which.
class Site final : public Port::Responder {
 public:
  /// With `has_tls`, the page is served over nothing else.
  Site(actors::Lookout& lookout, bool has_tls);
  ~Site();

  Answer respond(const Question& question) override;
  bool tidy() override;

 private:
  class Routes;
  std::unique_ptr<Routes> routes_;
};

}  // namespace mayfly::net::http
