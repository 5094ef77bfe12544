package io.tarry.it.differential;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.tarry.it.harness.FetchResponses;
import io.tarry.it.harness.Headers;
import io.tarry.it.harness.TestTopic;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.DescribeQuorumResponseData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.ShareFetchResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.BaseRecords;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.utils.Utils;

/**
 * Turns a response into a tree, and masks what two correct brokers may disagree on: ids, ports, clocks, order and
 * wording.
 */
final class Normaliser {
    /** Stands for any message beside an error code. */
    static final String REASON = "(a reason for the error)";

    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
    private static final Set<String> WORDING =
            Set.of("errorMessage", "acknowledgeErrorMessage", "batchIndexErrorMessage", "documentation");
    private static final Set<String> LISTS_WHOSE_ORDER_MATTERS = Set.of("synonyms");
    /** The fields that tell an element of a list from its neighbours. */
    private static final List<String> IDENTITY = List.of(
            "apiKey",
            "resourceType",
            "resourceName",
            "name",
            "topic",
            "topicId",
            "groupId",
            "transactionalId",
            "key",
            "memberId",
            "index",
            "partition",
            "partitionId",
            "partitionIndex",
            "batchIndex",
            "firstOffset",
            "nodeId",
            "brokerId");

    private static final Pattern RANDOM_UUID = Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

    private final List<Integer> ports;
    private final Map<String, String> topicNamesById = new HashMap<>(Map.of(Uuid.ZERO_UUID.toString(), "(zero)"));
    private final List<String> uuidsSeen = new ArrayList<>();

    Normaliser(Integer... ports) {
        this.ports = List.of(ports);
    }

    void introduce(TestTopic topic) {
        topicNamesById.put(topic.id().toString(), "(id of " + topic.name() + ")");
    }

    JsonNode normalise(ApiMessage answer, int version) {
        JsonNode tree = toJson(answer, version);
        // The converter writes every partition's records as empty.
        Iterator<BaseRecords> records = recordsOf(answer).iterator();
        for (JsonNode partition : tree.findParents("records")) {
            ((ObjectNode) partition).set("records", batches((MemoryRecords) records.next()));
        }
        if (answer instanceof DescribeQuorumResponseData) {
            maskQuorumProgress(tree);
        }
        return normalise("", tree);
    }

    /** Elsewhere these fields are about a topic's records, and must agree. Here they are about the broker's own log. */
    private static void maskQuorumProgress(JsonNode tree) {
        for (String field : List.of(
                "leaderEpoch", "highWatermark", "logEndOffset", "lastFetchTimestamp", "lastCaughtUpTimestamp")) {
            for (JsonNode parent : tree.findParents(field)) {
                // The first epoch of a Tarry node on its own is 0.
                long least = field.equals("leaderEpoch") ? 0 : 1;
                ((ObjectNode) parent).set(field, maskIf(parent.get(field).longValue() >= least, parent.get(field)));
            }
        }
    }

    private static Stream<BaseRecords> recordsOf(ApiMessage answer) {
        if (answer instanceof ShareFetchResponseData shared) {
            return shared.responses().stream()
                    .flatMap(topic -> topic.partitions().stream())
                    .map(partition -> partition.records());
        }
        return answer instanceof FetchResponseData fetched
                ? FetchResponses.partitions(fetched).stream().map(partition -> partition.records())
                : Stream.empty();
    }

    private JsonNode normalise(String field, JsonNode node) {
        if (node.isObject()) {
            ObjectNode struct = NODES.objectNode();
            node.properties()
                    .forEach(child -> struct.set(
                            child.getKey(),
                            WORDING.contains(child.getKey())
                                    ? wording(child.getKey(), node)
                                    : normalise(child.getKey(), child.getValue())));
            return struct;
        }
        if (node.isArray()) {
            return list(
                    field,
                    node.valueStream().map(element -> normalise("", element)).toList());
        }
        return node.isNull() ? node : value(field, node);
    }

    /**
     * Some clients treat any message that is not null as a failure, so null, an empty message and any other text stay
     * distinct.
     */
    private static JsonNode wording(String field, JsonNode struct) {
        JsonNode text = struct.get(field);
        if (text.isNull() || text.asText().isEmpty()) {
            return text;
        }
        boolean failed = field.endsWith("Message")
                && struct.path(field.replace("Message", "Code")).asInt() != 0;
        return new TextNode(failed ? REASON : "(some text)");
    }

    /** An unordered list of structs becomes an object whose keys say which element is which: {@code [orders]}. */
    private static JsonNode list(String field, List<JsonNode> elements) {
        if (LISTS_WHOSE_ORDER_MATTERS.contains(field)) {
            return NODES.arrayNode().addAll(elements);
        }
        List<JsonNode> sorted = elements.stream()
                .sorted(Comparator.comparing(JsonNode::toString))
                .toList();
        if (sorted.stream().anyMatch(JsonNode::isValueNode)) {
            return NODES.arrayNode().addAll(sorted);
        }
        ObjectNode keyed = NODES.objectNode();
        for (JsonNode element : sorted) {
            String key = "[" + identity(element) + "]";
            while (keyed.has(key)) {
                key += "[again]";
            }
            keyed.set(key, element);
        }
        return keyed;
    }

    private static String identity(JsonNode element) {
        boolean named = element.hasNonNull("name");
        return IDENTITY.stream()
                .filter(field -> element.hasNonNull(field) && !(named && field.equals("topicId")))
                .map(field -> element.get(field).asText())
                .collect(joining(" "));
    }

    private JsonNode value(String field, JsonNode node) {
        return switch (field) {
            case "errorCode", "acknowledgeErrorCode", "topicConfigErrorCode", "partitionErrorCode" ->
                new TextNode(Errors.forCode(node.shortValue()).name());
            case "apiKey" -> new TextNode(ApiKeys.forId(node.intValue()).name);
            case "topicId" -> new TextNode(topicNamesById.getOrDefault(node.asText(), "(a topic id)"));
            case "port" -> maskIf(ports.contains(node.intValue()), node);
            case "clusterId", "logDir" -> maskIf(!node.asText().isEmpty(), node);
            case "producerId", "finalizedFeaturesEpoch" -> maskIf(node.longValue() >= 0, node);
            case "sessionId",
                    "partitionSize",
                    "totalBytes",
                    "usableBytes",
                    "logAppendTimeMs",
                    "lastTimestamp",
                    "transactionStartTimeMs" -> maskIf(node.longValue() > 0, node);
            default -> node.isTextual() ? new TextNode(numberUuids(node.asText())) : node;
        };
    }

    private static JsonNode maskIf(boolean plausible, JsonNode node) {
        return plausible ? new TextNode("(the broker's own)") : node;
    }

    /** Member ids end in a random UUID. Numbering these as they appear still tells one member from another. */
    private String numberUuids(String text) {
        return RANDOM_UUID.matcher(text).replaceAll(uuid -> {
            if (!uuidsSeen.contains(uuid.group())) {
                uuidsSeen.add(uuid.group());
            }
            return "#" + uuidsSeen.indexOf(uuid.group());
        });
    }

    /** Only whole batches count: Kafka may end an answer with part of one, which consumers ignore. */
    private static JsonNode batches(MemoryRecords records) {
        if (records == null) {
            return NODES.nullNode();
        }
        ObjectNode batches = NODES.objectNode();
        for (RecordBatch batch : records.batches()) {
            boolean ownClock = batch.isControlBatch() || batch.timestampType() == TimestampType.LOG_APPEND_TIME;
            ArrayNode contents = batches.putObject("[%d to %d]".formatted(batch.baseOffset(), batch.lastOffset()))
                    .put("checksumIsRight", batch.isValid())
                    .put("leaderEpoch", batch.partitionLeaderEpoch())
                    .put("codec", batch.compressionType().name)
                    .put("maxTimestamp", ownClock ? "(append time)" : "" + batch.maxTimestamp())
                    .put("transactional", batch.isTransactional())
                    .put("hasProducerId", batch.hasProducerId())
                    .put("producerEpoch", batch.producerEpoch())
                    .put("baseSequence", batch.baseSequence())
                    .putArray("contents");
            batch.forEach(record -> contents.add("%d at %s: %s=%s %s"
                    .formatted(
                            record.offset(),
                            ownClock ? "append time" : record.timestamp(),
                            record.hasKey() ? Utils.utf8(record.key()) : null,
                            record.hasValue() ? Utils.utf8(record.value()) : null,
                            Headers.format(record.headers()))));
        }
        return batches;
    }

    /** Kafka generates a converter beside each message class. It writes exactly the fields that the version has. */
    private static JsonNode toJson(ApiMessage answer, int version) {
        try {
            return (JsonNode) Class.forName(answer.getClass().getName() + "JsonConverter")
                    .getMethod("write", answer.getClass(), short.class)
                    .invoke(null, answer, (short) version);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Cannot convert " + answer, e);
        }
    }
}
