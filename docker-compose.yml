services:
  mayfly:
    build: .
    command: ["--caf-port", "6380", "--http-port", "6381", "--notify-keyspace-events", "Ex"]
    environment:
      MAYFLY_REQUIREPASS: "${MAYFLY_REQUIREPASS:?set it to a password, in the environment or in .env}"
    ports:
      - "127.0.0.1:6379:6379"
      - "127.0.0.1:6380:6380"
      - "127.0.0.1:6381:6381"
    volumes:
      - data:/data
    user: "10001:10001"
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # The data may take 75% of this.
    mem_limit: ${MAYFLY_MEMORY:-1g}
    memswap_limit: ${MAYFLY_MEMORY:-1g}
    healthcheck:
      test: ["CMD", "curl", "-fsS", "--noproxy", "*", "http://127.0.0.1:6381/healthz"]
      interval: 5s
      timeout: 3s
      retries: 3
      start_period: 5m
    stop_grace_period: 2m
    restart: unless-stopped

  prometheus:
    profiles: [prometheus]
    image: prom/prometheus:v3.5.0
    ports:
      - "127.0.0.1:9090:9090"
    volumes:
      - ./deploy:/etc/prometheus:ro
      - metrics:/prometheus
    restart: unless-stopped

volumes:
  data:
  metrics:
