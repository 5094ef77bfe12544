apiVersion: v2
name: tarry
description: A Kafka-compatible broker that can deliver a message later
type: application
version: 0.1.0
appVersion: 0.1.0
# Each pod reads its node id from a label that StatefulSets have had since this version.
kubeVersion: ">=1.28.0-0"
