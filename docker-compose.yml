# Clients on the host use localhost:9092, and other containers tarry:19092.
services:
  tarry:
    build: .
    image: tarry
    ports:
      - 127.0.0.1:9092:9092
      - 127.0.0.1:9192:9192
    environment:
      TARRY_LISTENERS: HOST://0.0.0.0:9092,DOCKER://0.0.0.0:19092
      TARRY_ADVERTISED_LISTENERS: HOST://localhost:9092,DOCKER://tarry:19092
      TARRY_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,DOCKER:PLAINTEXT
      TARRY_HTTP_ALLOWED_HOSTS: tarry
    volumes:
      - data:/var/lib/tarry
volumes:
  data:
