# docker compose -f deploy/compose.yaml -f deploy/compose.nvidia.yaml up --build
services:
  imgcl:
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu]
