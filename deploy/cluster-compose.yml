# Three nodes. Clients on the host use localhost:9092 to 9094, and other containers tarry-1:19092 to tarry-3:19092.
# The services name no image, because three builds that tag one image at the same moment can fail.
name: tarry-cluster

x-settings: &settings
  TARRY_CONTROLLER_QUORUM_VOTERS: 1@tarry-1:9292,2@tarry-2:9292,3@tarry-3:9292
  TARRY_CLUSTER_LISTEN_ADDRESS: 0.0.0.0:9292
  TARRY_LISTENERS: HOST://0.0.0.0:9092,DOCKER://0.0.0.0:19092
  TARRY_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,DOCKER:PLAINTEXT
  TARRY_HTTP_ALLOWED_HOSTS: tarry-1,tarry-2,tarry-3

services:
  tarry-1:
    build: ..
    ports:
      - 127.0.0.1:9092:9092
      - 127.0.0.1:9192:9192
    environment:
      <<: *settings
      TARRY_NODE_ID: 1
      TARRY_ADVERTISED_LISTENERS: HOST://localhost:9092,DOCKER://tarry-1:19092
    volumes:
      - data-1:/var/lib/tarry
  tarry-2:
    build: ..
    ports:
      - 127.0.0.1:9093:9092
      - 127.0.0.1:9193:9192
    environment:
      <<: *settings
      TARRY_NODE_ID: 2
      TARRY_ADVERTISED_LISTENERS: HOST://localhost:9093,DOCKER://tarry-2:19092
    volumes:
      - data-2:/var/lib/tarry
  tarry-3:
    build: ..
    ports:
      - 127.0.0.1:9094:9092
      - 127.0.0.1:9194:9192
    environment:
      <<: *settings
      TARRY_NODE_ID: 3
      TARRY_ADVERTISED_LISTENERS: HOST://localhost:9094,DOCKER://tarry-3:19092
    volumes:
      - data-3:/var/lib/tarry

volumes:
  data-1:
  data-2:
  data-3:
