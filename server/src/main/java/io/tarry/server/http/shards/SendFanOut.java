package io.tarry.server.http.shards;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.tarry.broker.topic.TopicDefinition;
import io.tarry.server.http.route.HttpError;
import io.tarry.server.http.route.HttpReply;
import io.tarry.server.ops.RecordSender;
import io.tarry.server.show.Json;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.Errors;

/** Passes the records of one request to the shards of their partitions. As on one shard, none is stored unless all are valid. */
final class SendFanOut {
    private static final String PATH = "/api/records";

    private SendFanOut() {}

    static HttpReply preview(FanOut request) {
        return request.replyOf(
                request.shardsOf(request.call().json().path("topic").asText()).get(0));
    }

    static HttpReply send(FanOut request) {
        JsonNode body = request.call().json();
        List<JsonNode> records = body.isArray() ? body.valueStream().toList() : List.of(body);
        if (records.size() > RecordSender.MAX_RECORDS) {
            throw HttpError.badRequest("Send at most " + RecordSender.MAX_RECORDS + " records at once.");
        }
        var topics = new HashMap<String, Optional<TopicDefinition>>();
        records.forEach(record -> topics.computeIfAbsent(record.path("topic").asText(), request::find));
        List<Integer> shards = topics.values().stream()
                .flatMap(Optional::stream)
                .flatMap(topic -> topic.shards().stream())
                .distinct()
                .toList();
        boolean createsTopics = topics.containsValue(Optional.empty());
        if (!createsTopics && shards.size() <= 1) {
            return request.replyOf(shards.stream().findAny().orElse(0));
        }
        // Any shard can check every record, but only shard 0 can check a topic that does not exist yet.
        HttpReply checked = request.with("dryRun", true).replyOf(createsTopics ? 0 : shards.get(0));
        if (request.call().flag("dryRun") || !checked.status().equals(HttpResponseStatus.OK)) {
            return checked;
        }
        topics.replaceAll((name, known) -> known.or(() -> create(request, name)));
        return store(request, records, topics);
    }

    private static Optional<TopicDefinition> create(FanOut request, String name) {
        HttpReply created =
                request.to("/api/topics", Json.object().put("name", name)).replyOf(0);
        if (!created.status().equals(HttpResponseStatus.CONFLICT)) {
            var unused = FanOut.answerIn(created);
        }
        return request.find(name);
    }

    private static HttpReply store(
            FanOut request, List<JsonNode> records, Map<String, Optional<TopicDefinition>> topics) {
        var indexesByShard = new TreeMap<Integer, List<Integer>>();
        for (int index = 0; index < records.size(); index++) {
            var json = (ObjectNode) records.get(index);
            TopicDefinition topic = requireNonNull(topics.get(json.path("topic").asText()))
                    .orElseThrow(() -> Errors.LEADER_NOT_AVAILABLE.exception(
                            "A topic was deleted while the records were being sent. Send them again."));
            int partition = new RecordSender(request.entered()).partitionOf(json, topic.partitionCount());
            json.put("partition", partition);
            indexesByShard
                    .computeIfAbsent(topic.placement().shardOf(partition), first -> new ArrayList<>())
                    .add(index);
        }
        var replies = new TreeMap<Integer, CompletableFuture<HttpReply>>();
        indexesByShard.forEach((shard, indexes) -> replies.put(
                shard,
                request.to(
                                PATH,
                                Json.object()
                                        .arrayNode()
                                        .addAll(indexes.stream()
                                                .map(records::get)
                                                .toList()))
                        .start(shard)));
        var receipts = new TreeMap<Integer, JsonNode>();
        var problems = new TreeMap<Integer, String>();
        replies.forEach((shard, reply) ->
                collect(FanOut.bodyOf(reply.join()), requireNonNull(indexesByShard.get(shard)), receipts, problems));
        ObjectNode json = Json.object();
        json.putArray("receipts").addAll(receipts.values());
        if (problems.isEmpty()) {
            return HttpReply.of(json);
        }
        ArrayNode listed = json.put("error", problems.firstEntry().getValue()).putArray("problems");
        problems.forEach(
                (index, error) -> listed.addObject().put("index", index).put("error", error));
        return HttpReply.of(HttpResponseStatus.SERVICE_UNAVAILABLE, json);
    }

    /** A shard lists the receipts of the records that have no problem, in order. If it has refused them all, it has only an error. */
    private static void collect(
            JsonNode answer, List<Integer> indexes, Map<Integer, JsonNode> receipts, Map<Integer, String> problems) {
        answer.path("problems")
                .forEach(problem -> problems.put(
                        indexes.get(problem.path("index").asInt()),
                        problem.path("error").asText()));
        Iterator<JsonNode> stored = answer.path("receipts").iterator();
        for (int index : indexes) {
            if (!problems.containsKey(index) && stored.hasNext()) {
                receipts.put(index, stored.next());
            } else {
                problems.putIfAbsent(index, answer.path("error").asText());
            }
        }
    }
}
