name: graphmem

x-graphmem: &graphmem
  build: {context: .., dockerfile: docker/Dockerfile}
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    neo4j: {condition: service_healthy}
  volumes: ["media:/data", "cache:/cache"]

x-settings: &settings
  GRAPHMEM_NEO4J_URI: bolt://neo4j:7687
  GRAPHMEM_NEO4J_PASSWORD: ${NEO4J_PASSWORD:?Set NEO4J_PASSWORD, to 8 characters or more}
  GRAPHMEM_LLM_MODEL: ${GRAPHMEM_LLM_MODEL:-}
  GRAPHMEM_LLM_BASE_URL: ${GRAPHMEM_LLM_BASE_URL:-}
  GRAPHMEM_LLM_API_KEY: ${GRAPHMEM_LLM_API_KEY:-}

services:
  neo4j:
    image: neo4j:2026.08.1
    restart: unless-stopped
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?Set NEO4J_PASSWORD, to 8 characters or more}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_server_fleet__discovery_enabled: "false"
      NEO4J_dbms_fleet__manager_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
    # For Neo4j Browser, which the console opens.
    ports: ["127.0.0.1:7687:7687"]
    volumes: ["graph:/data"]
    healthcheck:
      test: [CMD-SHELL, 'cypher-shell -u neo4j -p "$${NEO4J_AUTH#neo4j/}" "RETURN 1"']
      interval: 10s
      retries: 18

  service:
    <<: *graphmem
    command: [serve, --host, 0.0.0.0, --bolt, "bolt://localhost:7687"]
    environment:
      <<: *settings
      GRAPHMEM_TOKEN: ${GRAPHMEM_TOKEN:?Set GRAPHMEM_TOKEN, to 16 characters or more}
      GRAPHMEM_WORKER: "false"
    ports: ["127.0.0.1:7481:7481"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://localhost:7481/health')"]
      start_period: 2m

  worker:
    <<: *graphmem
    command: [worker]
    environment: *settings

volumes:
  graph:
  media:
  cache:
