# Start it with ./start.sh, which sets WORKSPACE_OWNER. The settings are in .env.
name: sectio

services:
  sectio:
    build: .
    command: ${SERVER_COMMAND:-serve} --http 0.0.0.0:8000 --allow-host sectio,${SERVER_NAMES:-}
    user: ${WORKSPACE_OWNER:?run ./start.sh}
    environment:
      # One folder's notes and backups must not meet another's.
      SECTIO_HOME: /state/${WORKSPACE_OWNER}/${WORKSPACE_HOST_DIR}
      SECTIO_HTTP_TOKEN: ${SECTIO_HTTP_TOKEN:?set it in .env}
      SECTIO_MODEL_URL: ${LLAMACPP_URL:-}
      SECTIO_MODEL: ${SECTIO_MODEL:-}
      SECTIO_API_KEY: ${SECTIO_API_KEY:-}
    ports:
      - ${SERVER_ADDRESS:-127.0.0.1:8000}:8000
    volumes:
      - type: bind
        source: ${WORKSPACE_HOST_DIR:?set it in .env}
        target: /workspace
      - state:/state
    extra_hosts:
      - host.docker.internal:host-gateway
    init: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

volumes:
  state:
