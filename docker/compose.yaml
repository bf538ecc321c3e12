# Neo4j and the service. See docs/docker.md.
name: graphrec

services:
  neo4j:
    image: neo4j:5.26.30-community
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?set it in docker/.env, as docs/docker.md shows}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_server_bolt_telemetry_enabled: "false"
      # So that a client notices a paused server in 15 s.
      NEO4J_server_bolt_connection__keep__alive: 5s
      NEO4J_server_bolt_connection__keep__alive__probes: "3"
      NEO4J_server_memory_heap_max__size: ${GRAPHREC_NEO4J_HEAP:-2g}
      NEO4J_server_memory_pagecache_size: ${GRAPHREC_NEO4J_PAGE_CACHE:-1g}
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    volumes:
      - neo4j:/data
    healthcheck:
      test:
        - CMD-SHELL
        - NEO4J_USERNAME=neo4j NEO4J_PASSWORD="$${NEO4J_AUTH#*/}" cypher-shell "RETURN 1"
      interval: 15s
      timeout: 15s
      start_period: 2m
    stop_grace_period: 2m
    restart: unless-stopped

  service:
    build:
      context: ..
      dockerfile: docker/Dockerfile
      target: service
    environment:
      NEO4J_URI: bolt://neo4j:7687
      NEO4J_PASSWORD: ${NEO4J_PASSWORD:?set it in docker/.env, as docs/docker.md shows}
      GRAPHREC_API_TOKEN: ${GRAPHREC_API_TOKEN:?set it in docker/.env, as docs/docker.md shows}
    # Other containers reach it as http://service:8000. Its health check is the image's.
    command: [serve, --host, 0.0.0.0, --allow-host, service]
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - models:/data
    depends_on:
      neo4j:
        condition: service_healthy
    init: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

  # The tests empty their database, so they start one of their own and cannot reach the one above.
  test:
    profiles: [test]
    build:
      context: ..
      dockerfile: docker/Dockerfile
      target: test
    networks: [test]
    volumes:
      - downloads:/home/graphrec/.cache
    init: true

networks:
  test:

volumes:
  neo4j:
  models:
  downloads:
