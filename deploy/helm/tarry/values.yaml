# Build the image from the Dockerfile, and push it to a registry that your cluster can read.
image:
  repository: tarry
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# 1 is a broker on its own. 3 to 9 is a cluster.
replicas: 1

# Each node has a volume of this size, and stores all the data unless cluster.shards is set. The volumes stay when the release is removed.
storage:
  size: 20Gi
  className: ""

# The heap is a quarter of the memory limit, and at least 256 MB if the limit is 512Mi or more. The rest is page cache.
resources:
  requests:
    cpu: 500m
    memory: 1Gi
  limits:
    memory: 1Gi

# More JVM options, such as -Xmx2g or -Dtarry.log.format=json.
jvmOptions: ""

# With a secret, clients and the HTTP API log in with SCRAM, and ACLs are enforced. The user is the first super user, and
# the secret has that user's password.
login:
  secret: ""
  key: password
  user: admin

# With a secret, clients and the HTTP API use TLS. The key names a PEM file with an unencrypted PKCS#8 private key and the
# certificate chain, such as the CombinedPEM output of cert-manager.
tls:
  secret: ""
  key: tls-combined.pem

# With a secret, the nodes use mutual TLS with each other. Its authority must sign no client's certificate.
clusterTls:
  secret: ""
  key: tls-combined.pem
  authorityKey: ca.crt

# With bootstrap servers, Tarry adds delayed delivery to that Kafka cluster. Give its TLS and SASL settings, which start
# with "relay.", under settings and secretSettings.
relay:
  bootstrapServers: ""
  topics: ""

# Any other settings of the broker. They override those that the chart makes.
#   num.partitions: 6
settings: {}

# Settings whose values come from secrets.
#   relay.sasl.jaas.config: { secret: kafka-login, key: jaas }
secretSettings: {}

# Secrets to mount under /etc/tarry/secrets/NAME, for settings that name a file.
secretFiles: []

clusterDomain: cluster.local
podAnnotations: {}
nodeSelector: {}
tolerations: []
# By default the nodes prefer separate hosts, and then separate zones.
affinity: {}
