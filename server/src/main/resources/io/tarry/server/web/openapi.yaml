openapi: 3.1.0
info:
  title: Tarry's HTTP API
  version: "1"
  license: { name: Apache License 2.0, identifier: Apache-2.0 }
  description: >
    Sends, reads and changes records, and reports the broker's health. Any node of a cluster answers any request.
    Times in answers are epoch milliseconds. The API asks for a login only if a Kafka listener does.
servers:
  - url: /
security:
  - {}
  - password: []
  - token: []
  - certificate: []
tags:
  - { name: Pending, description: Records that are waiting for their due time. }
  - { name: Topics, description: Topics and the records that have reached them. }
  - { name: Groups, description: "Consumer, share and streams groups." }
  - { name: Backup, description: What the command tarry backup uses. }
  - { name: Broker, description: The node and its cluster. }

paths:
  /api/delayed:
    get:
      operationId: listPending
      tags: [Pending]
      summary: Lists pending records, soonest first, or only counts them.
      parameters:
        - $ref: "#/components/parameters/topic"
        - $ref: "#/components/parameters/tag"
        - $ref: "#/components/parameters/tagHex"
        - $ref: "#/components/parameters/all"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/dryRun"
      responses:
        "200": { $ref: "#/components/responses/PendingPage" }
        default: { $ref: "#/components/responses/Error" }
  /api/delayed/list:
    get:
      operationId: listPendingByItsOtherPath
      tags: [Pending]
      summary: Does the same as /api/delayed.
      parameters:
        - $ref: "#/components/parameters/topic"
        - $ref: "#/components/parameters/tag"
        - $ref: "#/components/parameters/tagHex"
        - $ref: "#/components/parameters/all"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/dryRun"
      responses:
        "200": { $ref: "#/components/responses/PendingPage" }
        default: { $ref: "#/components/responses/Error" }
  /api/delayed/record:
    get:
      operationId: showPending
      tags: [Pending]
      summary: Shows one pending record, named by its topic and id or by its handle.
      parameters:
        - $ref: "#/components/parameters/topic"
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/idHex"
        - $ref: "#/components/parameters/handle"
        - $ref: "#/components/parameters/times"
      responses:
        "200":
          description: The record. If none is pending, the status is 404.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/PendingRecord"
        default: { $ref: "#/components/responses/Error" }
  /api/delayed/history:
    get:
      operationId: showHistory
      tags: [Pending]
      summary: Lists what has happened to an id, oldest first.
      parameters:
        - $ref: "#/components/parameters/topic"
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/idHex"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of events.
          content:
            application/json:
              schema:
                type: object
                required: [now, historyMs, events, next]
                properties:
                  now: { type: integer }
                  historyMs: { type: integer, description: "How long the topic keeps events." }
                  events: { type: array, items: { $ref: "#/components/schemas/HistoryEvent" } }
                  next: { $ref: "#/components/schemas/Cursor" }
        default: { $ref: "#/components/responses/Error" }
  /api/delayed/stats:
    get:
      operationId: showStats
      tags: [Pending]
      summary: Counts the pending records exactly.
      parameters:
        - $ref: "#/components/parameters/topic"
      responses:
        "200":
          description: The figures. Those from paused onwards describe the whole broker.
          content:
            application/json:
              schema:
                type: object
                required: [now, pending, pendingBytes, topics, pausedTopics, nextDue, paused, damaged, released, cancelled, replaced, missedCancels, expired, ignored, lateness]
                properties:
                  now: { type: integer }
                  pending: { type: integer }
                  pendingBytes: { type: integer }
                  topics: { type: object, additionalProperties: { type: integer }, description: "The pending records of each topic that has any." }
                  pausedTopics: { type: array, items: { type: string } }
                  nextDue: { type: [integer, "null"] }
                  paused: { type: boolean }
                  damaged: { type: integer, description: "The records that are set aside as damaged." }
                  released: { type: integer, description: "This and the following counts start when the process does." }
                  cancelled: { type: integer }
                  replaced: { type: integer }
                  missedCancels: { type: integer }
                  expired: { type: integer }
                  ignored: { type: integer }
                  lateness: { $ref: "#/components/schemas/Lateness" }
                  unavailableShards: { $ref: "#/components/schemas/UnavailableShards" }
        default: { $ref: "#/components/responses/Error" }
  /api/delayed/timeline:
    get:
      operationId: showTimeline
      tags: [Pending]
      summary: Counts how many records fall due when.
      parameters:
        - $ref: "#/components/parameters/topic"
        - { name: from, in: query, schema: { type: string }, description: "When the first bucket starts. The default is now, and that bucket then includes overdue records." }
        - { name: span, in: query, schema: { type: string }, description: "What the buckets cover together, such as 1h. By default they reach the last due time." }
      responses:
        "200":
          description: The histogram.
          content:
            application/json:
              schema:
                type: object
                required: [now, from, bucketMs, counts, topics, earlier, later, medianDue, exact]
                properties:
                  now: { type: integer }
                  from: { type: integer }
                  bucketMs: { type: integer }
                  counts: { type: array, items: { type: integer }, description: "The records in each of 60 buckets." }
                  topics: { type: object, additionalProperties: { type: array, items: { type: integer } }, description: "The same counts for each of the five topics with the most." }
                  earlier: { type: integer }
                  later: { type: integer }
                  medianDue: { type: [integer, "null"], description: "About when half of all pending records will have fallen due." }
                  exact: { type: boolean, description: "If false, the counts are estimated from samples." }
                  unavailableShards: { $ref: "#/components/schemas/UnavailableShards" }
        default: { $ref: "#/components/responses/Error" }
  /api/delayed/cancel:
    post:
      operationId: cancel
      tags: [Pending]
      summary: Cancels one record, a tag or a whole topic.
      parameters:
        - $ref: "#/components/parameters/topic"
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/idHex"
        - $ref: "#/components/parameters/handle"
        - $ref: "#/components/parameters/tag"
        - $ref: "#/components/parameters/tagHex"
        - $ref: "#/components/parameters/all"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/dryRun"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": { $ref: "#/components/responses/Edit" }
        default: { $ref: "#/components/responses/Error" }
  /api/delayed/release:
    post:
      operationId: release
      tags: [Pending]
      summary: Delivers one record, a tag or a whole topic now.
      parameters:
        - $ref: "#/components/parameters/topic"
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/idHex"
        - $ref: "#/components/parameters/handle"
        - $ref: "#/components/parameters/tag"
        - $ref: "#/components/parameters/tagHex"
        - $ref: "#/components/parameters/all"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/dryRun"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200": { $ref: "#/components/responses/Edit" }
        default: { $ref: "#/components/responses/Error" }
  /api/delayed/move:
    post:
      operationId: move
      tags: [Pending]
      summary: Moves one record, a tag or a whole topic to another time.
      parameters:
        - $ref: "#/components/parameters/topic"
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/idHex"
        - $ref: "#/components/parameters/handle"
        - $ref: "#/components/parameters/tag"
        - $ref: "#/components/parameters/tagHex"
        - $ref: "#/components/parameters/all"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/dryRun"
        - $ref: "#/components/parameters/cursor"
        - { name: by, in: query, schema: { type: string }, description: "How far, such as 1h or -30m." }
        - { name: to, in: query, schema: { type: string }, description: "The new due time. Give either this or by." }
      responses:
        "200": { $ref: "#/components/responses/Edit" }
        default: { $ref: "#/components/responses/Error" }
  /api/delayed/pause:
    post:
      operationId: pause
      tags: [Pending]
      summary: Pauses delivery for a topic, or for the whole broker.
      parameters:
        - $ref: "#/components/parameters/topic"
      responses:
        "200": { $ref: "#/components/responses/Pause" }
        default: { $ref: "#/components/responses/Error" }
  /api/delayed/resume:
    post:
      operationId: resume
      tags: [Pending]
      summary: Resumes delivery for a topic, or for the whole broker.
      parameters:
        - $ref: "#/components/parameters/topic"
      responses:
        "200": { $ref: "#/components/responses/Pause" }
        default: { $ref: "#/components/responses/Error" }
  /api/delayed/damaged:
    get:
      operationId: listDamaged
      tags: [Pending]
      summary: Lists the records that fell due, could not be read and were set aside.
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of damaged records.
          content:
            application/json:
              schema:
                type: object
                required: [records, next]
                properties:
                  records: { type: array, items: { $ref: "#/components/schemas/DamagedRecord" } }
                  next: { $ref: "#/components/schemas/Cursor" }
        default: { $ref: "#/components/responses/Error" }
  /api/delayed/damaged/drop:
    post:
      operationId: dropDamaged
      tags: [Pending]
      summary: Drops a damaged record.
      parameters:
        - $ref: "#/components/parameters/handle"
      responses:
        "200":
          description: Whether the record was damaged, and is now gone.
          content:
            application/json:
              schema:
                type: object
                required: [dropped]
                properties:
                  dropped: { type: boolean }
        default: { $ref: "#/components/responses/Error" }
  /api/records:
    post:
      operationId: send
      tags: [Topics]
      summary: Sends one record, or up to 1,000. If any is invalid, none is stored.
      parameters:
        - $ref: "#/components/parameters/dryRun"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
                - $ref: "#/components/schemas/NewRecord"
                - { type: array, maxItems: 1000, items: { $ref: "#/components/schemas/NewRecord" } }
      responses:
        "200":
          description: A receipt for each stored record.
          content:
            application/json:
              schema:
                type: object
                required: [receipts]
                properties:
                  receipts: { type: array, items: { $ref: "#/components/schemas/Receipt" } }
        default: { $ref: "#/components/responses/Error" }
  /api/records/preview:
    post:
      operationId: preview
      tags: [Topics]
      summary: Says what would become of one record, and changes nothing.
      parameters:
        - $ref: "#/components/parameters/times"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/NewRecord"
      responses:
        "200":
          description: What would happen. If the record would be refused, the status is 400.
          content:
            application/json:
              schema:
                type: object
                required: [partition, idPending, createsTopic, times]
                properties:
                  partition: { type: [integer, "null"], description: "Null if it would go to any partition." }
                  idPending: { type: boolean, description: "Whether a record with its id is pending." }
                  createsTopic: { type: boolean }
                  times: { type: array, items: { type: integer }, description: "Its first due times, five by default. It has none if it would not wait." }
        default: { $ref: "#/components/responses/Error" }
  /api/topics:
    get:
      operationId: listTopics
      tags: [Topics]
      summary: Lists the topics that the caller may describe, by name.
      parameters:
        - $ref: "#/components/parameters/contains"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of topics.
          content:
            application/json:
              schema:
                type: object
                required: [topics, next]
                properties:
                  topics: { type: array, items: { $ref: "#/components/schemas/TopicSummary" } }
                  next: { $ref: "#/components/schemas/Cursor" }
                  unavailableShards: { $ref: "#/components/schemas/UnavailableShards" }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: createTopic
      tags: [Topics]
      summary: Creates a topic.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: { type: string }
                partitions: { type: integer }
                settings: { type: object }
      responses:
        "200":
          description: The new topic. If it exists, the status is 409.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/TopicDefinition"
        default: { $ref: "#/components/responses/Error" }
  /api/topics/{name}:
    get:
      operationId: showTopic
      tags: [Topics]
      summary: Describes a topic.
      parameters:
        - $ref: "#/components/parameters/topicName"
        - { name: defaults, in: query, schema: { type: boolean }, description: "Adds the settings that are not set on the topic itself." }
        - { name: sizes, in: query, schema: { type: boolean }, description: "Adds the size of each partition." }
      responses:
        "200":
          description: The topic.
          content:
            application/json:
              schema:
                type: object
                required: [name, id, pending, pendingBytes, paused, maxPerSecond, rights, partitions]
                properties:
                  name: { type: string }
                  id: { type: string }
                  settings: { type: object, additionalProperties: { type: string }, description: "Needs DescribeConfigs." }
                  defaults: { type: object, additionalProperties: { type: [string, "null"] } }
                  pending: { type: integer }
                  pendingBytes: { type: integer }
                  paused: { type: boolean }
                  maxPerSecond: { type: [integer, "null"], description: "The pace of its deliveries, if it has one." }
                  rights: { $ref: "#/components/schemas/TopicRights" }
                  partitions: { type: array, items: { $ref: "#/components/schemas/PartitionOffsets" } }
        default: { $ref: "#/components/responses/Error" }
  /api/topics/{name}/alter:
    post:
      operationId: alterTopic
      tags: [Topics]
      summary: Adds partitions to a topic, or changes its settings.
      parameters:
        - $ref: "#/components/parameters/topicName"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                partitions: { type: integer }
                settings: { type: object, description: "A null puts a setting back to its default." }
      responses:
        "200":
          description: The topic as it is now.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/TopicDefinition"
        default: { $ref: "#/components/responses/Error" }
  /api/topics/{name}/delete:
    post:
      operationId: deleteTopic
      tags: [Topics]
      summary: Deletes a topic, with its pending records.
      parameters:
        - $ref: "#/components/parameters/topicName"
      responses:
        "200":
          description: The topic's name.
          content:
            application/json:
              schema:
                type: object
                required: [deleted]
                properties:
                  deleted: { type: string }
        default: { $ref: "#/components/responses/Error" }
  /api/topics/{name}/records:
    get:
      operationId: browseTopic
      tags: [Topics]
      summary: Pages through a topic in the order of appending. By default it gives the newest records.
      parameters:
        - $ref: "#/components/parameters/topicName"
        - { name: partition, in: query, schema: { type: integer }, description: "Only this partition." }
        - { name: offset, in: query, schema: { type: integer }, description: "Starts at this offset of the partition." }
        - { name: from, in: query, schema: { type: string }, description: "Starts at the first record with this timestamp or a later one." }
        - { name: after, in: query, schema: { type: string }, description: "Reads on from the next of an earlier answer. 0-0 is the oldest record." }
        - { name: before, in: query, schema: { type: string }, description: "Reads back from the previous of an earlier answer." }
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: A page of records, oldest first.
          content:
            application/json:
              schema:
                type: object
                required: [records, previous, next]
                properties:
                  records: { type: array, items: { $ref: "#/components/schemas/Record" } }
                  previous: { type: [string, "null"], description: "Null if there is nothing older." }
                  next: { type: [string, "null"], description: "Null if there is nothing newer." }
        default: { $ref: "#/components/responses/Error" }
  /api/topics/{name}/partitions/{partition}/records:
    get:
      operationId: readPartition
      tags: [Topics]
      summary: Reads a partition as a read_uncommitted consumer does.
      parameters:
        - $ref: "#/components/parameters/topicName"
        - { name: partition, in: path, required: true, schema: { type: integer } }
        - { name: offset, in: query, schema: { type: integer }, description: "Where to start. The default is 0." }
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: A page of records.
          content:
            application/json:
              schema:
                type: object
                required: [records, next]
                properties:
                  records: { type: array, items: { $ref: "#/components/schemas/Record" } }
                  next: { type: integer, description: "The offset to ask for next." }
        default: { $ref: "#/components/responses/Error" }
  /api/topics/{name}/find:
    get:
      operationId: findByKey
      tags: [Topics]
      summary: Finds the committed records with a key, oldest first.
      parameters:
        - $ref: "#/components/parameters/topicName"
        - { name: key, in: query, schema: { type: string }, description: "The key as text." }
        - { name: keyHex, in: query, schema: { type: string }, description: "The key as hexadecimal digits." }
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of records.
          content:
            application/json:
              schema:
                type: object
                required: [records, next]
                properties:
                  records: { type: array, items: { $ref: "#/components/schemas/Record" } }
                  next: { $ref: "#/components/schemas/Cursor" }
        default: { $ref: "#/components/responses/Error" }
  /api/groups:
    get:
      operationId: listGroups
      tags: [Groups]
      summary: Lists the 1,000 groups with the largest lag.
      parameters:
        - $ref: "#/components/parameters/contains"
      responses:
        "200":
          description: The groups that the caller may describe.
          content:
            application/json:
              schema:
                type: object
                required: [total, groups]
                properties:
                  total: { type: integer }
                  groups: { type: array, items: { $ref: "#/components/schemas/GroupSummary" } }
        default: { $ref: "#/components/responses/Error" }
  /api/group:
    get:
      operationId: showGroup
      tags: [Groups]
      summary: Describes a group, with the topics that the caller may describe.
      parameters:
        - { name: name, in: query, required: true, schema: { type: string }, description: "The group's name." }
      responses:
        "200":
          description: The group.
          content:
            application/json:
              schema:
                type: object
                required: [name, type, state, memberCount, lag, waitingRetries, uncommittedPartitions, members, partitions]
                properties:
                  name: { type: string }
                  type: { type: string }
                  state: { type: string }
                  memberCount: { type: integer }
                  lag: { type: integer, description: "The offsets that the group has yet to commit. For a share group, its unfinished records." }
                  waitingRetries: { type: integer }
                  uncommittedPartitions: { type: integer, description: "Assigned partitions with no committed offset. All their offsets count as lag." }
                  members: { type: array, items: { $ref: "#/components/schemas/GroupMember" } }
                  partitions: { type: array, items: { $ref: "#/components/schemas/GroupPartition" } }
        default: { $ref: "#/components/responses/Error" }
  /health:
    get:
      operationId: checkLiveness
      tags: [Broker]
      summary: Answers for as long as the process runs.
      security: []
      responses:
        "200":
          description: The process runs.
          content:
            application/json:
              schema:
                type: object
                required: [status]
                properties:
                  status: { enum: [up] }
        default: { $ref: "#/components/responses/Error" }
  /ready:
    get:
      operationId: checkReadiness
      tags: [Broker]
      summary: Answers with status 503 unless the node can serve clients.
      security: []
      responses:
        "200":
          description: The node is ready.
          content:
            application/json:
              schema:
                type: object
                required: [status]
                properties:
                  status: { enum: [ready] }
        default: { $ref: "#/components/responses/Error" }
  /metrics:
    get:
      operationId: scrapeMetrics
      tags: [Broker]
      summary: Reports the metrics.
      responses:
        "200": { description: The metrics in Prometheus's format., content: { text/plain: {} } }
        default: { $ref: "#/components/responses/Error" }
  /openapi.yaml:
    get:
      operationId: describeApi
      tags: [Broker]
      summary: Describes this API.
      responses:
        "200": { description: This file., content: { application/yaml: {} } }
        default: { $ref: "#/components/responses/Error" }
  /api/status:
    get:
      operationId: showStatus
      tags: [Broker]
      summary: Says who is logged in, and what is wrong with the node or its cluster.
      responses:
        "200":
          description: The status.
          content:
            application/json:
              schema:
                type: object
                required: [now, node, user, rights, problems]
                properties:
                  now: { type: integer }
                  node: { type: integer }
                  user: { type: [string, "null"], description: "Null if the API asks for no login." }
                  rights: { $ref: "#/components/schemas/ClusterRights" }
                  problems: { type: array, items: { $ref: "#/components/schemas/Problem" } }
        default: { $ref: "#/components/responses/Error" }
  /api/recent:
    get:
      operationId: showRecentFigures
      tags: [Broker]
      summary: Gives this node's throughput and lateness for the last half hour.
      responses:
        "200":
          description: The samples, oldest first.
          content:
            application/json:
              schema:
                type: object
                required: [now, intervalMs, damagedSegments, repairedFrames, samples]
                properties:
                  now: { type: integer }
                  intervalMs: { type: integer }
                  damagedSegments: { type: integer }
                  repairedFrames: { type: integer }
                  samples: { type: array, items: { $ref: "#/components/schemas/Sample" } }
        default: { $ref: "#/components/responses/Error" }
  /api/overview:
    get:
      operationId: showOverview
      tags: [Broker]
      summary: Gives this node's totals or, with several shards, those of the cluster.
      responses:
        "200":
          description: The totals.
          content:
            application/json:
              schema:
                type: object
                required: [topics, offsets, receivedBytes, sentBytes, logBytes, diskFreeBytes]
                properties:
                  topics: { type: integer }
                  offsets: { type: integer, description: "The sum of all end offsets." }
                  receivedBytes: { type: integer }
                  sentBytes: { type: integer }
                  logBytes: { type: integer }
                  diskFreeBytes: { type: integer }
                  unavailableShards: { $ref: "#/components/schemas/UnavailableShards" }
        default: { $ref: "#/components/responses/Error" }
  /api/cluster:
    get:
      operationId: showCluster
      tags: [Broker]
      summary: Lists the nodes and the shards, as this node sees them.
      responses:
        "200":
          description: The cluster.
          content:
            application/json:
              schema:
                type: object
                required: [clusterId, node, leader, featureLevel, nodes, shards]
                properties:
                  clusterId: { type: string }
                  node: { type: integer }
                  leader: { type: [integer, "null"], description: "The leader of shard 0." }
                  featureLevel: { type: integer }
                  nodes: { type: array, items: { $ref: "#/components/schemas/Node" } }
                  shards: { type: array, items: { $ref: "#/components/schemas/Shard" } }
        default: { $ref: "#/components/responses/Error" }
  /api/cluster/remove:
    post:
      operationId: removeNode
      tags: [Broker]
      summary: Removes a node from the cluster.
      parameters:
        - { name: node, in: query, required: true, schema: { type: integer }, description: "The node's id." }
      responses:
        "200":
          description: The node's id.
          content:
            application/json:
              schema:
                type: object
                required: [removed]
                properties:
                  removed: { type: integer }
        "202":
          description: With several shards, the node's replicas have started to move. It leaves /api/cluster when the last has moved.
          content:
            application/json:
              schema:
                type: object
                required: [draining]
                properties:
                  draining: { type: integer }
        default: { $ref: "#/components/responses/Error" }
  /api/cluster/shards:
    post:
      operationId: raiseShards
      tags: [Broker]
      summary: Raises the number of shards. The new ones are made after the answer.
      parameters:
        - { name: count, in: query, required: true, schema: { type: integer, minimum: 1, maximum: 256 }, description: "How many shards the cluster should have." }
      responses:
        "200":
          description: The new value of cluster.shards.
          content:
            application/json:
              schema:
                type: object
                required: [shards]
                properties:
                  shards: { type: integer }
        default: { $ref: "#/components/responses/Error" }
  /api/cluster/balance:
    post:
      operationId: balanceShards
      tags: [Broker]
      summary: Gives every node its share of the replicas and the leaders.
      parameters:
        - $ref: "#/components/parameters/dryRun"
      responses:
        "200": { $ref: "#/components/responses/Plan" }
        default: { $ref: "#/components/responses/Error" }
  /api/cluster/move:
    post:
      operationId: moveReplica
      tags: [Broker]
      summary: Moves one replica of a shard to another node.
      parameters:
        - { name: shard, in: query, required: true, schema: { type: integer } }
        - { name: from, in: query, required: true, schema: { type: integer }, description: "The id of the node that has the replica." }
        - { name: to, in: query, required: true, schema: { type: integer }, description: "The id of the node that takes it." }
      responses:
        "200": { $ref: "#/components/responses/Plan" }
        default: { $ref: "#/components/responses/Error" }
  /api/relay:
    get:
      operationId: showRelay
      tags: [Broker]
      summary: Shows the state of the relay.
      responses:
        "200":
          description: The relay. If it is off, there are no other fields than enabled.
          content:
            application/json:
              schema:
                type: object
                required: [enabled]
                properties:
                  enabled: { type: boolean }
                  bootstrapServers: { type: string }
                  taken: { type: integer }
                  forwarded: { type: integer }
                  deadLetters: { type: integer }
                  inbox: { $ref: "#/components/schemas/RelayFlow" }
                  targets: { type: array, items: { $ref: "#/components/schemas/RelayFlow" } }
                  incidents: { type: array, items: { $ref: "#/components/schemas/RelayError" } }
                  unavailableShards: { $ref: "#/components/schemas/UnavailableShards" }
        default: { $ref: "#/components/responses/Error" }
  /api/clock:
    get:
      operationId: showClock
      tags: [Broker]
      summary: Reads the clock by which records fall due.
      responses:
        "200":
          description: The time.
          content:
            application/json:
              schema:
                type: object
                required: [now]
                properties:
                  now: { type: integer }
        default: { $ref: "#/components/responses/Error" }
  /api/clock/advance:
    post:
      operationId: advanceClock
      tags: [Broker]
      summary: Moves a test clock forward, and waits for the records that fall due.
      parameters:
        - { name: by, in: query, required: true, schema: { type: string }, description: "How far, such as 30d." }
      responses:
        "200":
          description: The new time. Without a test clock, the status is 409.
          content:
            application/json:
              schema:
                type: object
                required: [now]
                properties:
                  now: { type: integer }
        default: { $ref: "#/components/responses/Error" }
  /api/backup/open:
    post:
      operationId: openBackup
      tags: [Backup]
      summary: Captures the log as it is now, and lists its files.
      responses:
        "200":
          description: The session and its files.
          content:
            application/json:
              schema:
                type: object
                required: [session, clusterId, time, files]
                properties:
                  session: { type: string }
                  clusterId: { type: string }
                  time: { type: integer }
                  files:
                    type: array
                    items:
                      type: object
                      required: [name, size, maxContentBytes]
                      properties:
                        name: { type: string, description: "Its path in a data folder." }
                        size: { type: integer, description: "Its full size, with any unused end." }
                        maxContentBytes: { type: integer }
                        session: { type: string, description: "The session to read it in, if that is not the main one. Each shard has its own." }
        default: { $ref: "#/components/responses/Error" }
  /api/backup/confirm:
    post:
      operationId: confirmBackup
      tags: [Backup]
      summary: Lets commits across shards go on, and fails if they have not waited since the session opened. /api/backup/open calls it.
      parameters:
        - $ref: "#/components/parameters/session"
      responses:
        "200":
          description: All shards were captured in one state.
          content:
            application/json:
              schema:
                type: object
                required: [confirmed]
                properties:
                  confirmed: { type: boolean }
        default: { $ref: "#/components/responses/Error" }
  /api/backup/select:
    post:
      operationId: selectBackupFile
      tags: [Backup]
      summary: Chooses the file to read next.
      parameters:
        - $ref: "#/components/parameters/session"
        - { name: file, in: query, required: true, schema: { type: string } }
        - { name: kept, in: query, schema: { type: integer }, description: "How many bytes an earlier backup has of it." }
        - { name: checksum, in: query, schema: { type: integer }, description: "The CRC-32C of the last 256 KiB of those." }
      responses:
        "200":
          description: Where reading starts, which is 0 unless the kept bytes are unchanged.
          content:
            application/json:
              schema:
                type: object
                required: [at]
                properties:
                  at: { type: integer }
        default: { $ref: "#/components/responses/Error" }
  /api/backup/read:
    post:
      operationId: readBackupFile
      tags: [Backup]
      summary: Reads the next piece of the chosen file.
      parameters:
        - $ref: "#/components/parameters/session"
        - { name: at, in: query, required: true, schema: { type: integer }, description: "Where the last piece ended." }
      responses:
        "200":
          description: The value of `at` in four bytes, a piece of up to 1 MiB, and the CRC-32C of both. A piece with no bytes marks the end.
          content: { application/octet-stream: {} }
        default: { $ref: "#/components/responses/Error" }
  /api/backup/close:
    post:
      operationId: closeBackup
      tags: [Backup]
      summary: Ends a session.
      parameters:
        - $ref: "#/components/parameters/session"
      responses:
        "200":
          description: The session has ended.
          content:
            application/json:
              schema:
                type: object
                required: [closed]
                properties:
                  closed: { type: boolean }
        default: { $ref: "#/components/responses/Error" }

components:
  securitySchemes:
    password: { type: http, scheme: basic }
    token: { type: http, scheme: bearer }
    certificate: { type: mutualTLS }

  parameters:
    session: { name: session, in: query, required: true, schema: { type: string }, description: "From /api/backup/open." }
    topicName: { name: name, in: path, required: true, schema: { type: string } }
    topic: { name: topic, in: query, schema: { type: string }, description: "A topic's name." }
    id: { name: id, in: query, schema: { type: string }, description: "A record's id, as text. It needs a topic." }
    idHex: { name: idHex, in: query, schema: { type: string }, description: "A record's id, as hexadecimal digits." }
    handle: { name: handle, in: query, schema: { type: string }, description: "A record's handle, from a listing." }
    tag: { name: tag, in: query, schema: { type: string }, description: "Selects the records with this tag. It needs a topic." }
    tagHex: { name: tagHex, in: query, schema: { type: string }, description: "A tag, as hexadecimal digits." }
    all: { name: all, in: query, schema: { type: boolean }, description: "Selects all of a topic's records." }
    from: { name: from, in: query, schema: { type: string }, description: "Only records from this time on, in epoch milliseconds or as 2027-01-05T09:00:00Z." }
    until: { name: until, in: query, schema: { type: string }, description: "Only records before this time." }
    contains: { name: contains, in: query, schema: { type: string }, description: "Only those with this text in their name." }
    limit: { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 100 }, description: "The most in one page." }
    cursor: { name: cursor, in: query, schema: { type: string }, description: "The next of the previous answer." }
    times: { name: times, in: query, schema: { type: integer, minimum: 1, maximum: 100 }, description: "How many of a series' due times to work out." }
    dryRun: { name: dryRun, in: query, schema: { type: boolean }, description: "Only checks or counts." }

  responses:
    Error:
      description: The cause of the failure, and its remedy.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error: { type: string }
              receipts: { type: array, items: { $ref: "#/components/schemas/Receipt" }, description: "For a send, the records that were stored." }
              problems: { type: array, items: { $ref: "#/components/schemas/SendProblem" }, description: "For a send, the records that were refused." }
    PendingPage:
      description: A page of records. A dry run has only their count.
      content:
        application/json:
          schema:
            type: object
            required: [now, count, next]
            properties:
              now: { type: integer }
              records: { type: array, items: { $ref: "#/components/schemas/PendingRecord" } }
              damaged: { type: array, items: { $ref: "#/components/schemas/DamagedRecord" } }
              count: { type: integer }
              next: { $ref: "#/components/schemas/Cursor" }
    Edit:
      description: What was changed. For many records, repeat the request with next as its cursor until that is null.
      content:
        application/json:
          schema:
            type: object
            properties:
              cancelled: { type: boolean }
              released: { type: boolean }
              moved: { type: boolean }
              count: { type: integer }
              skipped: { type: integer, description: "Records that are damaged, or cannot move that far." }
              next: { $ref: "#/components/schemas/Cursor" }
    Pause:
      description: The state of delivery.
      content:
        application/json:
          schema:
            type: object
            required: [topic, paused, brokerPaused]
            properties:
              topic: { type: [string, "null"] }
              paused: { type: boolean }
              brokerPaused: { type: boolean }
    Plan:
      description: What has to happen. It goes on after the answer, until no shard in /api/cluster is moving.
      content:
        application/json:
          schema:
            type: object
            required: [moves, leaders]
            properties:
              moves: { type: array, items: { $ref: "#/components/schemas/Move" }, description: "The replicas to copy." }
              leaders: { type: array, items: { $ref: "#/components/schemas/Move" }, description: "The leaders that hand over." }

  schemas:
    Cursor: { type: [string, "null"], description: "Where the next page starts, or null after the last. A page before the last can be empty." }
    Bytes:
      description: A string if the bytes are UTF-8 text, and otherwise their hexadecimal digits.
      oneOf:
        - { type: [string, "null"] }
        - { type: object, required: [hex], properties: { hex: { type: string } } }
    Header:
      type: object
      required: [name, value]
      properties:
        name: { type: string }
        value: { $ref: "#/components/schemas/Bytes" }
    Record:
      type: object
      required: [partition, offset, timestamp]
      properties:
        partition: { type: integer }
        offset: { type: integer }
        timestamp: { type: integer }
        key: { $ref: "#/components/schemas/Bytes" }
        value: { $ref: "#/components/schemas/Bytes" }
        headers: { type: array, items: { $ref: "#/components/schemas/Header" } }
        omittedBytes: { type: integer, description: "Replaces the key, value and headers of a very large record." }
        transaction: { enum: [committed, aborted, unstable], description: "Only when browsing a topic. Unstable means at or above the last stable offset." }
    PendingRecord:
      type: object
      required: [topic, partition, handle, id, due, timestamp]
      properties:
        topic: { type: string }
        partition: { type: integer }
        handle: { type: string }
        id: { $ref: "#/components/schemas/Bytes" }
        due: { type: integer }
        tags: { type: array, items: { $ref: "#/components/schemas/Bytes" } }
        expire: { type: integer }
        cron: { type: string }
        zone: { type: string }
        every: { type: integer }
        until: { type: integer }
        occurrence: { $ref: "#/components/schemas/Occurrence" }
        compression: { type: string }
        timestamp: { type: integer }
        key: { $ref: "#/components/schemas/Bytes" }
        value: { $ref: "#/components/schemas/Bytes" }
        headers: { type: array, items: { $ref: "#/components/schemas/Header" } }
        omittedBytes: { type: integer, description: "Replaces the key, value and headers of a very large record." }
        times: { type: array, items: { type: integer }, description: "Its next due times, if they were asked for." }
    Occurrence:
      type: object
      required: [time, spreadMs]
      properties:
        time: { type: integer, description: "The time that the rule gives." }
        spreadMs: { type: integer }
    NewRecord:
      type: object
      required: [topic]
      properties:
        topic: { type: string }
        partition: { type: integer }
        key: { description: "Bytes, or a whole number." }
        value: { description: "Bytes, or any other JSON, which is stored as text." }
        headers: { description: "An array of headers, or an object with a field for each." }
        id: { description: "Bytes, or a whole number." }
        due: { description: "A time, as in x-deliver-at." }
        delay: { description: "A duration, as in x-delay." }
        level: { description: "A delay level, as in x-delay-level." }
        cron: { type: string }
        every: { description: "A duration." }
        zone: { type: string }
        until: { description: "A time." }
        if: { enum: [absent, pending] }
        expire: { description: "A duration." }
        spread: { description: "A duration." }
        tags: { description: "One tag, or an array of them." }
        occurrence: { $ref: "#/components/schemas/Occurrence" }
        timestamp: { description: "A time. The default is now." }
        compression: { enum: [none, gzip, snappy, lz4, zstd] }
        handle: { type: string, description: "Ignored, so that a listed record can be sent unchanged." }
    Receipt:
      type: object
      required: [topic, partition, offset, replaced]
      properties:
        topic: { type: string }
        partition: { type: integer }
        offset: { type: [integer, "null"], description: "Null if the record is pending." }
        replaced: { type: boolean }
        ignored: { type: boolean, description: "True if its condition did not hold." }
    SendProblem:
      type: object
      required: [index, error]
      properties:
        index: { type: integer }
        error: { type: string }
    DamagedRecord:
      type: object
      required: [topic, handle, due, position, remains]
      properties:
        topic: { type: [string, "null"] }
        handle: { type: string }
        due: { type: integer }
        position: { type: integer }
        remains: { $ref: "#/components/schemas/Bytes" }
    HistoryEvent:
      type: object
      required: [time, event]
      properties:
        time: { type: integer }
        event: { enum: [scheduled, replaced, ignored, moved, cancelled, cancel-missed, expired, delivered] }
        due: { type: integer }
        partition: { type: integer }
        offset: { type: integer }
    Lateness:
      type: object
      required: [records, medianMs, p99Ms, maxMs]
      properties:
        records: { type: integer, description: "How many were released in the last one to two minutes." }
        medianMs: { type: integer }
        p99Ms: { type: integer }
        maxMs: { type: integer }
    TopicSummary:
      type: object
      required: [name, partitions, offsets, pending, paused]
      properties:
        name: { type: string }
        partitions: { type: integer }
        offsets: { type: integer }
        pending: { type: integer }
        paused: { type: boolean }
    TopicDefinition:
      type: object
      required: [name, id, partitions]
      properties:
        name: { type: string }
        id: { type: string }
        partitions: { type: integer }
        settings: { type: object, additionalProperties: { type: string } }
    TopicRights:
      type: object
      required: [read, write, alterConfigs]
      properties:
        read: { type: boolean }
        write: { type: boolean }
        alterConfigs: { type: boolean }
    PartitionOffsets:
      type: object
      required: [start, end]
      properties:
        start: { type: integer }
        end: { type: integer }
        bytes: { type: integer }
        shard: { type: integer, description: "Present if the cluster has several." }
    GroupSummary:
      type: object
      required: [name, type, state, memberCount, lag, waitingRetries, uncommittedPartitions]
      properties:
        name: { type: string }
        type: { type: string }
        state: { type: string }
        memberCount: { type: integer }
        lag: { type: integer, description: "The offsets that the group has yet to commit. For a share group, its unfinished records." }
        waitingRetries: { type: integer }
        uncommittedPartitions: { type: integer, description: "Assigned partitions with no committed offset. All their offsets count as lag." }
    GroupMember:
      type: object
      required: [id, clientId, host, assigned]
      properties:
        id: { type: string }
        clientId: { type: string }
        host: { type: string }
        assigned: { type: object, additionalProperties: { type: array, items: { type: integer } }, description: "Its partitions, by topic." }
    GroupPartition:
      type: object
      required: [topic, partition, committed, end, lag, waitingRetries]
      properties:
        topic: { type: string }
        partition: { type: integer }
        committed: { type: [integer, "null"], description: "Null if the group has never committed here, and for a share group." }
        end: { type: integer }
        lag: { type: integer }
        waitingRetries: { type: integer }
    ClusterRights:
      type: object
      required: [describe, clusterAction, alter, alterConfigs]
      properties:
        describe: { type: boolean }
        clusterAction: { type: boolean }
        alter: { type: boolean }
        alterConfigs: { type: boolean }
    Problem:
      type: object
      required: [severe, message]
      properties:
        severe: { type: boolean, description: "Whether records are refused, late or shown out of date because of it." }
        message: { type: string }
    Sample:
      type: object
      required: [time, recordsPerSecond, scheduledPerSecond, releasedPerSecond, receivedBytesPerSecond, sentBytesPerSecond, latenessMedianMs, latenessP99Ms]
      properties:
        time: { type: integer }
        recordsPerSecond: { type: number }
        scheduledPerSecond: { type: number }
        releasedPerSecond: { type: number }
        receivedBytesPerSecond: { type: number }
        sentBytesPerSecond: { type: number }
        latenessMedianMs: { type: [integer, "null"] }
        latenessP99Ms: { type: [integer, "null"] }
    Node:
      type: object
      required: [id, role, leaderEpoch, lagBytes, rack, address, health, maxFeatureLevel, draining, endpoints]
      properties:
        id: { type: integer }
        role: { enum: [leader, follower, copying, unreachable] }
        leaderEpoch: { type: [integer, "null"] }
        lagBytes: { type: [integer, "null"] }
        rack: { type: [string, "null"] }
        address: { type: [string, "null"] }
        health: { enum: [ok, disk_low, disk_full, disk_stalled, damaged, unknown, null] }
        maxFeatureLevel: { type: [integer, "null"] }
        draining: { type: boolean, description: "Whether it is being removed." }
        endpoints: { type: object, additionalProperties: { type: string } }
    Shard:
      type: object
      required: [id, leader, leaderEpoch, logBytes, moving, wanted, replicas, inSync, copying]
      properties:
        id: { type: integer }
        leader: { type: [integer, "null"] }
        leaderEpoch: { type: [integer, "null"] }
        logBytes: { type: integer }
        moving: { type: boolean, description: "Whether it is being made, or a replica or its leader is being moved." }
        wanted: { type: array, items: { type: integer }, description: "The nodes that should have it, with the preferred leader first." }
        replicas: { type: array, items: { type: integer }, description: "The nodes that have it." }
        inSync: { type: array, items: { type: integer } }
        copying: { type: array, items: { type: integer }, description: "The nodes that are copying it, in order to become replicas." }
    Move:
      type: object
      required: [shard, from, to]
      properties:
        shard: { type: integer }
        from: { type: [integer, "null"], description: "Null if the shard gains a replica." }
        to: { type: integer }
        bytes: { type: integer, description: "The size of a replica." }
    UnavailableShards:
      type: array
      items: { type: integer }
      description: The shards whose figures are missing from the answer, because they have no leader. It is present only if there are any.
    RelayFlow:
      type: [object, "null"]
      required: [topic, lag, lagMs, failing, lastError]
      properties:
        topic: { type: string }
        lag: { type: integer }
        lagMs: { type: integer }
        failing: { type: boolean }
        lastError: { $ref: "#/components/schemas/RelayError" }
    RelayError:
      type: [object, "null"]
      required: [at, message]
      properties:
        at: { type: string }
        message: { type: string }
