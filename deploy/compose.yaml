# Copy triage.env.example to .env beside this file, fill it in, then: docker compose up --detach
name: llvm-triage

x-bot: &bot
  image: llvm-triage-bot
  env_file: .env
  environment:
    DATABASE_URL: postgresql://triage:${POSTGRES_PASSWORD:?set it in .env}@database/triage
    TRIAGE_CONFIG: /etc/llvm-triage/triage.toml
  volumes:
    - ./triage.toml:/etc/llvm-triage/triage.toml:ro
  secrets: [github-app.pem]
  depends_on:
    database:
      condition: service_healthy
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # rotates, as the default does not

services:
  web:
    <<: *bot
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command: [serve, --no-worker]
    ports:
      - 127.0.0.1:8080:8080 # for the proxy that holds the TLS certificate
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8080/healthz')"]
      interval: 30s

  worker:
    <<: *bot
    pull_policy: never # `web` builds the image
    command: [worker]

  database:
    image: postgres:15
    environment:
      POSTGRES_USER: triage
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=triage]
      interval: 5s
    restart: unless-stopped

volumes:
  database:

secrets:
  github-app.pem:
    file: ${GITHUB_APP_KEY_FILE:-/dev/null}
