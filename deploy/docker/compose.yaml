name: batchyard

x-batchyard: &batchyard
  image: batchyard
  pull_policy: never
  read_only: true
  tmpfs: ["/tmp:exec"] # plugins are loaded from there
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    keys: {condition: service_completed_successfully}

x-operator: &operator
  <<: *batchyard
  environment:
    BATCH_COORDINATOR: tcp://coordinator:5555
    BATCH_KEY: /keys/operator/operator.key
    BATCH_TOKEN: # yours, if you have set one
  volumes: ["operator-key:/keys/operator:ro", "data:/data"]

services:
  # Makes the keys once, and puts each where only its own role sees it.
  keys:
    <<: *batchyard
    build: {context: ../.., dockerfile: deploy/docker/Dockerfile}
    depends_on: {}
    command:
      - sh
      - -ec
      - |
        cd /keys/coordinator
        [ -e coordinator.key ] || batchctl keygen .
        cp worker.key /keys/worker
        cp operator.key /keys/operator
    volumes: ["coordinator-key:/keys/coordinator", "worker-key:/keys/worker", "operator-key:/keys/operator"]

  # It has no password, so it is on a network that only the coordinator shares.
  redis:
    <<: *batchyard
    command: [redis-server, --dir, /redis, --appendonly, "yes", --appendfsync, always, --save, "", --protected-mode, "no"]
    volumes: ["redis:/redis"]
    networks: [repository]
    healthcheck: {test: [CMD, redis-cli, -e, ping]}
    restart: unless-stopped

  coordinator:
    <<: *batchyard
    command: [batch-coordinator]
    hostname: coordinator # so that a new container takes over from the old one at once
    environment:
      BATCH_LISTEN: tcp://0.0.0.0:5555
      BATCH_REDIS: redis://redis:6379
      BATCH_KEY: /keys/coordinator/coordinator.key
      BATCH_HEALTH_SOCKET: /tmp/health
    volumes: ["coordinator-key:/keys/coordinator:ro", "data:/data"]
    networks: [default, repository]
    depends_on:
      redis: {condition: service_started}
    healthcheck: {test: [CMD, batch-coordinator, --probe, ready], interval: 10s}
    restart: unless-stopped

  worker:
    <<: *batchyard
    command: [batch-worker]
    scale: 2
    environment:
      BATCH_COORDINATOR: tcp://coordinator:5555
      BATCH_KEY: /keys/worker/worker.key
      BATCH_SLOTS: "2"
      BATCH_HEALTH_SOCKET: /tmp/health
    volumes: ["worker-key:/keys/worker:ro", "data:/data"]
    depends_on:
      coordinator: {condition: service_started} # and so it is stopped first, and can drain
    stop_grace_period: 1h
    healthcheck: {test: [CMD, batch-worker, --probe, ready], interval: 10s}
    restart: unless-stopped

  console:
    <<: *operator
    command: [batchctl, web, --listen, "0.0.0.0:8080"]
    ports: ["127.0.0.1:8080:8080"]
    restart: unless-stopped

  # docker compose run --rm batchctl executions
  batchctl:
    <<: *operator
    entrypoint: [tini, --, batchctl]
    profiles: [tools]

networks:
  repository: {internal: true}

volumes:
  coordinator-key:
  worker-key:
  operator-key:
  redis:
  data:
