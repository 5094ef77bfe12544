package io.tarry.server.http.shards;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tarry.broker.cluster.ClusterMember;
import io.tarry.server.http.route.HttpReply;
import io.tarry.server.http.route.ShardPrefixed;
import io.tarry.server.show.Json;
import io.tarry.store.folder.DataFolder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.kafka.common.protocol.Errors;

/** Answers the routes about the cluster's data as a whole: its overview, its relay and its backups. */
final class OperatorFanOut {
    private OperatorFanOut() {}

    /** The log's size counts each shard once, the traffic is that of the shards' leaders, and the free disk is that of the fullest of those. */
    static HttpReply overview(FanOut request) {
        FanOut.Answers answers = request.answersOf(request.allShards());
        FanOut.Answers byNode = oneForEachNode(request, answers);
        return answers.reply(answers.first()
                .deepCopy()
                .put("offsets", answers.sum("offsets"))
                .put("receivedBytes", byNode.sum("receivedBytes"))
                .put("sentBytes", byNode.sum("sentBytes"))
                .put("logBytes", answers.sum("logBytes"))
                .put(
                        "diskFreeBytes",
                        answers.byShard().values().stream()
                                .mapToLong(
                                        answer -> answer.path("diskFreeBytes").asLong())
                                .min()
                                .orElseThrow()));
    }

    /** A counter of a process is the same in the answers of all the shards that its node leads. */
    private static FanOut.Answers oneForEachNode(FanOut request, FanOut.Answers answers) {
        var byNode = new TreeMap<Integer, ObjectNode>();
        answers.byShard()
                .forEach((shard, answer) -> byNode.put(
                        request.directory()
                                .leaderOf(shard)
                                .map(ClusterMember::id)
                                .orElse(request.entered().config().nodeId()),
                        answer));
        return new FanOut.Answers(byNode, List.of());
    }

    /** A target that several shards forward to is shown once, as the worst of them, with the sum of their lags. */
    static HttpReply relay(FanOut request) {
        FanOut.Answers answers = request.answersOf(request.allShards());
        ObjectNode merged = answers.first().deepCopy();
        if (!merged.path("enabled").asBoolean()) {
            return HttpReply.of(merged);
        }
        FanOut.Answers byNode = oneForEachNode(request, answers);
        List.of("taken", "forwarded", "deadLetters").forEach(field -> merged.put(field, byNode.sum(field)));
        merged.putArray("incidents")
                .addAll(byNode.byShard().values().stream()
                        .flatMap(answer -> answer.path("incidents").valueStream())
                        .sorted(Comparator.comparing(
                                incident -> incident.path("at").asText()))
                        .toList());
        Comparator<JsonNode> byTrouble = Comparator.comparing(
                        (JsonNode flow) -> flow.path("failing").asBoolean())
                .thenComparingLong(flow -> flow.path("lagMs").asLong());
        ArrayNode targets = merged.putArray("targets");
        answers.byShard().values().stream()
                .flatMap(answer -> answer.path("targets").valueStream())
                .collect(Collectors.groupingBy(flow -> flow.path("topic").asText(), TreeMap::new, Collectors.toList()))
                .values()
                .forEach(flows -> targets.add(((ObjectNode) Collections.max(flows, byTrouble))
                        .put(
                                "lag",
                                flows.stream()
                                        .mapToLong(flow -> flow.path("lag").asLong())
                                        .sum())));
        return answers.reply(merged);
    }

    /** Captures shard 0, and then every other shard while shard 0 holds the cluster still. Each file names the session of its shard. */
    static HttpReply openBackup(FanOut request) {
        ObjectNode listing = request.answerOf(0);
        var sessions = new ArrayList<>(List.of(listing.path("session").asText()));
        try {
            List<Integer> shards = request.allShards();
            if (shards.get(shards.size() - 1) != shards.size() - 1) {
                throw Errors.LEADER_NOT_AVAILABLE.exception(
                        "A shard is being made. The backup can start when it is ready.");
            }
            List<HttpReply> others = shards.stream().skip(1).map(request::start).toList().stream()
                    .map(CompletableFuture::join)
                    .toList();
            others.stream()
                    .map(FanOut::bodyOf)
                    .filter(other -> other.has("session"))
                    .forEach(other -> sessions.add(other.get("session").asText()));
            others.stream().map(FanOut::answerIn).forEach(other -> addFiles(listing.withArrayProperty("files"), other));
            var unused =
                    inSession(request, "/api/backup/confirm", sessions.get(0)).answerOf(0);
            return HttpReply.of(listing);
        } catch (RuntimeException e) {
            sessions.forEach(session -> ofSession(inSession(request, "/api/backup/close", session)));
            throw e;
        }
    }

    private static void addFiles(ArrayNode files, ObjectNode listing) {
        String session = listing.path("session").asText();
        Path folder =
                DataFolder.ofShard(Path.of(""), ShardPrefixed.parse(session).shard());
        listing.path("files")
                .forEach(file -> files.add(((ObjectNode) file)
                        .put("name", folder + "/" + file.path("name").asText())
                        .put("session", session)));
    }

    private static FanOut inSession(FanOut request, String path, String session) {
        return request.to(path, Json.object()).with("session", session);
    }

    static HttpReply ofSession(FanOut request) {
        return request.replyOf(
                ShardPrefixed.parse(request.call().text("session").orElse("")).shard());
    }
}
