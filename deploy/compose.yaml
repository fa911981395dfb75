# docker compose -f deploy/compose.yaml up --build
name: imgcl

services:
  imgcl:
    image: imgcl
    build:
      context: ..
      dockerfile: docker/Dockerfile
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    environment:
      IMGCL_LISTEN: ":8080" # as in nginx.conf, whatever port a dialect would take
      IMGCL_TOKEN: ${IMGCL_TOKEN:-}
    deploy:
      replicas: ${REPLICAS:-2}
      resources:
        limits:
          memory: ${MEMORY:-2G}
    restart: unless-stopped
    stop_grace_period: 90s

  nginx:
    image: docker.io/library/nginx:stable
    entrypoint: [nginx, -p, /tmp/, -c, /etc/nginx/nginx.conf, -e, stderr, -g, daemon off;]
    user: nginx
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    volumes:
      - ./nginx.conf:/etc/nginx/nginx.conf:ro
      - /tmp
    ports:
      - ${PUBLISH:-127.0.0.1:8080}:8080
    depends_on:
      imgcl:
        condition: service_healthy
        restart: true # new replicas have new addresses
    restart: unless-stopped
    stop_grace_period: 90s
