package io.tarry.server.http.shards;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.tarry.scheduler.admin.TimerAdmin;
import io.tarry.server.http.route.ApiCall;
import io.tarry.server.http.route.HttpError;
import io.tarry.server.http.route.HttpReply;
import io.tarry.server.http.route.ShardPrefixed;
import io.tarry.server.show.Json;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.resource.ResourceType;

/** Answers the routes about pending records from the shards that have them. */
final class PendingFanOut {
    private static final int DEFAULT_LIMIT = 100;
    private static final List<String> COUNTERS = List.of(
            "pending",
            "pendingBytes",
            "damaged",
            "released",
            "cancelled",
            "replaced",
            "missedCancels",
            "expired",
            "ignored");

    private PendingFanOut() {}

    /** Returns the shard of the handle, or those of the topic. It refuses an id or a tag in a topic that cannot have any. */
    private static List<Integer> shardsOf(FanOut request) {
        ApiCall call = request.call();
        Optional<String> handle = call.text("handle");
        if (handle.isPresent()) {
            return List.of(ShardPrefixed.parse(handle.get()).shard());
        }
        List<Integer> shards = request.shardsOfQuery();
        boolean namesIdOrTag = Stream.of("id", "idHex", "tag", "tagHex").anyMatch(call.query()::containsKey);
        if (namesIdOrTag && shards.size() > 1 && call.text("topic").isPresent()) {
            call.permissions()
                    .require(
                            AclOperation.DESCRIBE,
                            ResourceType.TOPIC,
                            call.text("topic").orElseThrow());
            throw HttpError.badRequest(
                    "The topic is spread over shards, so its records have no ids or tags. Name a record by its handle.");
        }
        return shards;
    }

    /** For a route about one record or one id. If the request does not name it properly, any shard can say what is wrong. */
    static HttpReply one(FanOut request) {
        return request.replyOf(shardsOf(request).get(0));
    }

    /** A listing of all topics fails if any shard is unavailable, because an export must not be silently incomplete. */
    static HttpReply list(FanOut request) {
        List<Integer> shards = shardsOf(request);
        if (shards.size() == 1) {
            return request.replyOf(shards.get(0));
        }
        if (request.call().flag("dryRun")) {
            return addUp(request, shards);
        }
        ObjectNode json = new PageMerge(
                        "due",
                        /* forwards= */ true,
                        request.call().count("limit", DEFAULT_LIMIT, TimerAdmin.MAX_PAGE_RECORDS))
                .list(request, shards);
        return HttpReply.of(json.put("count", json.path("records").size()));
    }

    static HttpReply listDamaged(FanOut request) {
        return HttpReply.of(new PageMerge(
                        "due",
                        /* forwards= */ true,
                        request.call().count("limit", DEFAULT_LIMIT, TimerAdmin.MAX_PAGE_RECORDS))
                .list(request, request.allShards()));
    }

    static HttpReply edit(FanOut request) {
        List<Integer> shards = shardsOf(request);
        return shards.size() > 1 && request.call().flag("all")
                ? addUp(request, shards)
                : request.replyOf(shards.get(0));
    }

    /** Works through the shards one after another, until one of them needs another request. It adds up their counts. */
    private static HttpReply addUp(FanOut request, List<Integer> shards) {
        SortedMap<Integer, String> cursors = ShardCursors.parse(request.call().text("cursor"), shards);
        ObjectNode total = Json.object();
        for (int shard : List.copyOf(cursors.keySet())) {
            HttpReply reply = request.with("cursor", ShardCursors.orNone(requireNonNull(cursors.get(shard))))
                    .replyOf(shard);
            if (!reply.status().equals(HttpResponseStatus.OK) && !total.isEmpty()) {
                break; // What the earlier shards have done must be reported. The next request meets this shard's
                // refusal.
            }
            ObjectNode part = FanOut.answerIn(reply);
            part.forEachEntry((name, value) -> {
                if (value.isBoolean()) {
                    total.put(name, value.asBoolean() || total.path(name).asBoolean());
                } else if (name.equals("count") || name.equals("skipped")) {
                    total.put(name, value.asLong() + total.path(name).asLong());
                } else {
                    total.set(name, value);
                }
            });
            if (cursors.compute(shard, (same, old) -> part.path("next").textValue()) != null) {
                break;
            }
        }
        return HttpReply.of(total.put("next", ShardCursors.format(cursors)));
    }

    /** The lateness is that of the worst shard, because percentiles cannot be merged. */
    static HttpReply stats(FanOut request) {
        FanOut.Answers answers = request.answersOf(request.shardsOfQuery());
        Collection<ObjectNode> all = answers.byShard().values();
        ObjectNode merged = answers.first().deepCopy();
        COUNTERS.forEach(field -> merged.put(field, answers.sum(field)));
        var byTopic = new TreeMap<String, Long>();
        all.forEach(answer ->
                answer.path("topics").forEachEntry((name, count) -> byTopic.merge(name, count.asLong(), Long::sum)));
        byTopic.forEach(merged.putObject("topics")::put);
        merged.put(
                "nextDue",
                Json.orNull(all.stream()
                        .filter(answer -> answer.hasNonNull("nextDue"))
                        .mapToLong(answer -> answer.get("nextDue").asLong())
                        .min()));
        merged.put(
                "paused", all.stream().anyMatch(answer -> answer.path("paused").asBoolean()));
        ObjectNode lateness = merged.putObject("lateness")
                .put(
                        "records",
                        all.stream()
                                .mapToLong(
                                        answer -> answer.at("/lateness/records").asLong())
                                .sum());
        for (String field : List.of("medianMs", "p99Ms", "maxMs")) {
            lateness.set(
                    field,
                    Collections.max(
                            all.stream()
                                    .map(answer -> answer.path("lateness").path(field))
                                    .toList(),
                            Comparator.comparingDouble(JsonNode::asDouble)));
        }
        return answers.reply(merged);
    }
}
