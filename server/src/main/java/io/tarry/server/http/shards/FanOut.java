package io.tarry.server.http.shards;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.tarry.broker.Broker;
import io.tarry.broker.cluster.ShardCall;
import io.tarry.broker.cluster.ShardDirectory;
import io.tarry.broker.cluster.ShardLayout;
import io.tarry.broker.topic.Topic;
import io.tarry.broker.topic.TopicDefinition;
import io.tarry.server.http.route.ApiCall;
import io.tarry.server.http.route.HttpError;
import io.tarry.server.http.route.HttpReply;
import io.tarry.server.ops.Futures;
import io.tarry.server.show.Json;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One HTTP request in a cluster with several shards, with the means to repeat it on any of them. Its methods block, and throw an {@link HttpError}
 * with a shard's own status and message if that shard refuses.
 *
 * @param path the request's path, as it was sent
 * @param entered any shard of this node. It may have closed since, so only its metadata may be read.
 */
public record FanOut(ApiCall call, String path, Broker entered, Sender sender) {
    /** Sends a request with the caller's method and permissions to a shard. The future never fails, because a failure is a reply too. */
    public interface Sender {
        CompletableFuture<HttpReply> send(int shard, String path, Map<String, List<String>> query, ByteBuffer body);
    }

    /** The answers of the shards that gave one, by shard, and the shards that are unavailable. */
    record Answers(SortedMap<Integer, ObjectNode> byShard, List<Integer> unavailable) {
        ObjectNode first() {
            return requireNonNull(byShard.get(byShard.firstKey()));
        }

        long sum(String field) {
            return byShard.values().stream()
                    .mapToLong(answer -> answer.path(field).asLong())
                    .sum();
        }

        /** Makes the reply from the merged answers, and names the shards that are missing from it. */
        HttpReply reply(ObjectNode merged) {
            if (!unavailable.isEmpty()) {
                unavailable.forEach(merged.putArray("unavailableShards")::add);
            }
            return HttpReply.of(merged);
        }
    }

    /** Returns the same request with one parameter replaced, or removed if the value is null. */
    FanOut with(String name, @Nullable Object value) {
        var query = new LinkedHashMap<>(call.query());
        query.compute(name, (same, old) -> value == null ? null : List.of(value.toString()));
        return new FanOut(new ApiCall(call.pathParts(), query, call.body(), call.permissions()), path, entered, sender);
    }

    /** Returns a request to another route, with the same method and no parameters. */
    FanOut to(String otherPath, JsonNode body) {
        try {
            return new FanOut(
                    new ApiCall(List.of(), Map.of(), ByteBuffer.wrap(Json.encode(body)), call.permissions()),
                    otherPath,
                    entered,
                    sender);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    CompletableFuture<HttpReply> start(int shard) {
        if (shard >= directory().layout().shardCount()) {
            throw HttpError.badRequest(
                    "There is no shard " + shard + ". Use a handle or a cursor from an earlier answer.");
        }
        return sender.send(shard, path, call.query(), call.body().duplicate());
    }

    HttpReply replyOf(int shard) {
        return start(shard).join();
    }

    ObjectNode answerOf(int shard) {
        return answerIn(replyOf(shard));
    }

    /** Asks the shards at once. It leaves out those that are unavailable, unless all are. */
    Answers answersOf(List<Integer> shards) {
        List<CompletableFuture<HttpReply>> replies =
                shards.stream().map(this::start).toList();
        var answers = new Answers(new TreeMap<>(), new ArrayList<>());
        for (int i = 0; i < shards.size(); i++) {
            HttpReply reply = replies.get(i).join();
            boolean isLastHope = i == shards.size() - 1 && answers.byShard().isEmpty();
            if (reply.status().equals(HttpResponseStatus.SERVICE_UNAVAILABLE) && !isLastHope) {
                answers.unavailable().add(shards.get(i));
            } else {
                answers.byShard().put(shards.get(i), answerIn(reply));
            }
        }
        return answers;
    }

    static ObjectNode answerIn(HttpReply reply) {
        ObjectNode json = bodyOf(reply);
        if (!reply.status().equals(HttpResponseStatus.OK)) {
            throw new HttpError(reply.status(), json.path("error").asText());
        }
        return json;
    }

    static ObjectNode bodyOf(HttpReply reply) {
        try {
            return (ObjectNode) Json.parse(new String(reply.body(), UTF_8));
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    ShardDirectory directory() {
        return entered.sharding().directory();
    }

    /** Returns the shards that can have topics, which leaves out those that are still being made. */
    List<Integer> allShards() {
        List<ShardLayout.Assignment> shards = directory().layout().shards();
        return IntStream.range(0, shards.size())
                .filter(shard -> shards.get(shard).isFounded())
                .boxed()
                .toList();
    }

    /** Returns the shards of a topic. For one that does not exist it returns shard 0, which refuses the request as a single node would. */
    List<Integer> shardsOf(String topic) {
        return find(topic).map(TopicDefinition::shards).orElse(List.of(0));
    }

    /** Returns the shards of the topic in the query, or all if it names none. */
    List<Integer> shardsOfQuery() {
        return call.text("topic").map(this::shardsOf).orElseGet(this::allShards);
    }

    /** Finds a topic. This node may hear of a new one a moment after its creation has been answered, so shard 0 is asked before it gives up. */
    Optional<TopicDefinition> find(String topic) {
        Topic known = entered.topics().named(topic);
        if (known != null || entered.sharding().isController()) {
            return Optional.ofNullable(known).map(Topic::definition);
        }
        Decoder answer = Futures.await(directory()
                .call(0, ShardCall.FIND_TOPIC, new Encoder().putString(topic))
                .exceptionally(failure -> new Decoder(ByteBuffer.allocate(0))));
        return answer.hasMore() ? Optional.of(TopicDefinition.read(answer.getInt(), answer)) : Optional.empty();
    }
}
