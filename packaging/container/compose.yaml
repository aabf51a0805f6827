# One team over HTTP, whose runs Temporal keeps and two workers carry out. See docs/container.md.

name: supervisor-studio

x-studio: &studio
  build:
    context: ../..
    dockerfile: packaging/container/Dockerfile
  # Steps start programs of their own, and somebody must clear up after those.
  init: true
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes:
    - ${PROJECT_FOLDER:-../../projects}:/project:ro
    # One for all, so that a file that one of them has stored is there for the others.
    - studio:/data
  depends_on:
    temporal:
      condition: service_healthy

services:
  temporal:
    image: temporalio/temporal:1.7.0
    command: [server, start-dev, --ip, 0.0.0.0, --port, "7233", --ui-port, "8233", --db-filename, /home/temporal/temporal.db]
    restart: unless-stopped
    # It asks for no password, so only this computer may reach it.
    ports: ["127.0.0.1:7233:7233", "127.0.0.1:8233:8233"]
    volumes: ["temporal:/home/temporal"]
    healthcheck:
      test: [CMD, temporal, operator, namespace, describe, --namespace, default, --address, "127.0.0.1:7233"]
      interval: 5s
      timeout: 5s
      start_period: 30s

  serve:
    <<: *studio
    command:
      - serve
      - ${PROJECT_FILE:-first-team.json}
      - --host=0.0.0.0
      - --port=8000
      - --allow-host=serve
      - --on=temporal://temporal:7233
      - --trust
    environment:
      STUDIO_TOKEN: ${STUDIO_TOKEN:?Set STUDIO_TOKEN to the secret that callers must send.}
      STUDIO_MODEL:
      STUDIO_REHEARSE:
    ports: ["127.0.0.1:8000:8000"]

  worker:
    <<: *studio
    # It allows what this one project wants, and no more.
    command: [worker, "${PROJECT_FILE:-first-team.json}", "--on=temporal://temporal:7233", --trust]
    # The keys, which only workers get.
    env_file:
      - path: worker.env
        required: false
    healthcheck:
      test: [CMD, studio, worker, --health]
      interval: 15s
      timeout: 10s
      start_period: 60s
    deploy:
      replicas: 2

volumes:
  studio:
  temporal:
