package io.tarry.server.http.shards;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tarry.broker.browse.RecordBrowser;
import io.tarry.broker.find.KeyQuery;
import io.tarry.broker.find.RecordPoint;
import io.tarry.broker.topic.TopicDefinition;
import io.tarry.server.http.route.ApiCall;
import io.tarry.server.http.route.HttpReply;
import io.tarry.server.show.Json;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Answers the routes about topics and their records from the shards that have them. */
final class TopicFanOut {
    private static final int DEFAULT_LIMIT = 100;

    private TopicFanOut() {}

    /** Every shard lists every topic, with the figures of its own part. */
    static HttpReply list(FanOut request) {
        FanOut.Answers answers = request.answersOf(request.allShards());
        Map<String, List<JsonNode>> byName = answers.byShard().values().stream()
                .flatMap(answer -> answer.path("topics").valueStream())
                .collect(Collectors.groupingBy(topic -> topic.path("name").asText()));
        for (JsonNode topic : answers.first().path("topics")) {
            List<JsonNode> parts = requireNonNull(byName.get(topic.path("name").asText()));
            for (String field : List.of("offsets", "pending")) {
                ((ObjectNode) topic)
                        .put(
                                field,
                                parts.stream()
                                        .mapToLong(part -> part.path(field).asLong())
                                        .sum());
            }
        }
        return answers.reply(answers.first());
    }

    static HttpReply describe(FanOut request) {
        TopicDefinition topic = request.find(nameIn(request)).orElse(null);
        if (topic == null) {
            return request.replyOf(0);
        }
        var answers = new FanOut.Answers(new TreeMap<>(), List.of());
        topic.shards().forEach(shard -> answers.byShard().put(shard, request.answerOf(shard)));
        ObjectNode merged = answers.first()
                .deepCopy()
                .put("pending", answers.sum("pending"))
                .put("pendingBytes", answers.sum("pendingBytes"));
        ArrayNode partitions = merged.putArray("partitions");
        for (int index = 0; index < topic.partitionCount(); index++) {
            int shard = topic.placement().shardOf(index);
            if (requireNonNull(answers.byShard().get(shard)).path("partitions").path(index) instanceof ObjectNode row) {
                partitions.add(row.put("shard", shard));
            }
        }
        return HttpReply.of(merged);
    }

    static HttpReply readPartition(FanOut request) {
        return request.replyOf(
                shardOf(request, Integer.parseInt(request.call().pathParts().get(1))));
    }

    private static int shardOf(FanOut request, int partition) {
        return request.find(nameIn(request))
                .map(topic -> topic.placement().shardOf(Math.max(partition, 0)))
                .orElse(0);
    }

    static HttpReply find(FanOut request) {
        List<Integer> shards = request.shardsOf(nameIn(request));
        return shards.size() == 1
                ? request.replyOf(shards.get(0))
                : HttpReply.of(new PageMerge(
                                "timestamp",
                                /* forwards= */ true,
                                request.call().count("limit", DEFAULT_LIMIT, KeyQuery.MAX_LIMIT))
                        .list(request, shards));
    }

    /** The shards of a spread topic have no common order, so their records are merged by timestamp. */
    static HttpReply browse(FanOut request) {
        ApiCall call = request.call();
        Optional<Integer> partition = call.parse("partition", "a whole number", Integer::parseInt);
        List<Integer> shards = partition
                .map(index -> List.of(shardOf(request, index)))
                .orElseGet(() -> request.shardsOf(nameIn(request)));
        if (shards.size() == 1) {
            return request.replyOf(shards.get(0));
        }
        boolean forwards = call.text("after").isPresent() || call.text("from").isPresent();
        String parameter = forwards ? "after" : "before";
        // A cursor leaves out the shards that have nothing more in its direction.
        String nothingMore = (forwards ? RecordPoint.END : RecordPoint.START).toString();
        SortedMap<Integer, String> cursors = ShardCursors.parse(call.text(parameter), shards);
        var requests = new TreeMap<Integer, FanOut>();
        shards.forEach(shard -> requests.put(
                shard, request.with(parameter, ShardCursors.orNone(cursors.getOrDefault(shard, nothingMore)))));
        PageMerge.Merged merged = new PageMerge(
                        "timestamp", forwards, call.count("limit", DEFAULT_LIMIT, RecordBrowser.MAX_PAGE_RECORDS))
                .run(requests);
        var onwards = new TreeMap<Integer, String>();
        var back = new TreeMap<Integer, String>();
        merged.pages().forEach((shard, page) -> {
            String start = page.path(forwards ? "previous" : "next").textValue();
            back.compute(shard, (same, none) -> start);
            onwards.compute(
                    shard,
                    (same, none) -> merged.unusedShards().contains(shard)
                            ? requireNonNullElse(start, (forwards ? RecordPoint.START : RecordPoint.END).toString())
                            : page.path(forwards ? "next" : "previous").textValue());
        });
        ObjectNode json = Json.object();
        json.putArray("records").addAll(merged.records());
        return HttpReply.of(json.put("previous", ShardCursors.format(forwards ? back : onwards))
                .put("next", ShardCursors.format(forwards ? onwards : back)));
    }

    private static String nameIn(FanOut request) {
        return request.call().pathParts().get(0);
    }
}
