package io.tarry.server.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.tarry.server.show.Terminal;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/** Follows the moves that a command has asked for, and has the {@code --no-wait} option. The cluster makes the moves whether or not anyone follows. */
final class MoveProgress {
    private static final long POLL_MS = 300;

    /** A node that has no shard open for a moment cannot answer. The command gives up on it after this many polls in a row. */
    private static final int MAX_FAILED_POLLS = 100;

    @Option(
            names = "--no-wait",
            description =
                    "Returns at once. The cluster goes on by itself, and 'tarry cluster status' shows how far it is.")
    boolean noWait;

    static boolean isEmpty(JsonNode plan) {
        return plan.path("moves").isEmpty() && plan.path("leaders").isEmpty();
    }

    static String describePlan(JsonNode plan) {
        Stream<String> moves = plan.path("moves")
                .valueStream()
                .map(move -> "Shard %s: copy %s to node %s%s."
                        .formatted(
                                move.path("shard"),
                                Terminal.megabytes(move.path("bytes").asLong()),
                                move.path("to"),
                                move.path("from").isNull() ? "" : ", and take it off node " + move.path("from")));
        Stream<String> leaders = plan.path("leaders")
                .valueStream()
                .map(change -> "Shard %s: hand the lead from node %s to node %s."
                        .formatted(change.path("shard"), change.path("from"), change.path("to")));
        return isEmpty(plan)
                ? "Nothing has to move."
                : Stream.concat(moves, leaders).collect(Collectors.joining("\n"));
    }

    static String list(JsonNode ids) {
        return ids.valueStream().map(JsonNode::asText).collect(Collectors.joining(","));
    }

    /** The node that is asked may hear of the plan a moment later, so this also waits to see the plan's own results. */
    boolean awaitPlan(ApiClient api, OutputOptions output, JsonNode plan) throws InterruptedException {
        Function<JsonNode, Predicate<JsonNode>> hasMoved = cluster ->
                move -> shardOf(cluster, move).path("replicas").valueStream().anyMatch(move.path("to")::equals);
        return await(
                api,
                output,
                cluster -> plan.path("moves").valueStream().allMatch(hasMoved.apply(cluster))
                        && plan.path("leaders")
                                .valueStream()
                                .noneMatch(change ->
                                        shardOf(cluster, change).path("leader").equals(change.path("from"))));
    }

    private static JsonNode shardOf(JsonNode cluster, JsonNode step) {
        return cluster.path("shards").path(step.path("shard").asInt());
    }

    /** A node stops answering when its last shard has gone, so its removal can be followed only through another. */
    boolean awaitRemoval(ApiClient api, OutputOptions output, int nodeId) throws InterruptedException {
        if (!noWait && api.get("/api/status", Map.of()).path("node").asInt() == nodeId) {
            output.note(
                    "Node " + nodeId
                            + " cannot report on its own removal. To follow it, give another node's --url to 'tarry cluster status'.");
            return false;
        }
        return await(
                api,
                output,
                cluster -> cluster.path("nodes")
                        .valueStream()
                        .noneMatch(node -> node.path("id").asInt() == nodeId));
    }

    /** Prints the progress until the condition holds, and every shard has a leader and is where it should be. Returns false with {@code --no-wait}. */
    boolean await(ApiClient api, OutputOptions output, Predicate<JsonNode> isDone) throws InterruptedException {
        String lastLine = "";
        for (int failedPolls = 0; !noWait; Thread.sleep(POLL_MS)) {
            JsonNode cluster;
            try {
                cluster = api.get("/api/cluster", Map.of());
                failedPolls = 0;
            } catch (CommandFailure.Retriable e) {
                if (++failedPolls == MAX_FAILED_POLLS) {
                    throw new CommandFailure(
                            e.getMessage()
                                    + " The cluster goes on by itself. 'tarry cluster status' shows how far it is.",
                            e);
                }
                continue;
            }
            List<String> unfinished = cluster.path("shards")
                    .valueStream()
                    .filter(shard -> shard.path("moving").asBoolean()
                            || shard.path("leader").isNull())
                    .map(MoveProgress::describe)
                    .toList();
            if (unfinished.isEmpty() && isDone.test(cluster)) {
                return true;
            }
            String line = "%d of %d shards are in place. %s"
                    .formatted(
                            cluster.path("shards").size() - unfinished.size(),
                            cluster.path("shards").size(),
                            String.join(" ", unfinished))
                    .strip();
            if (!unfinished.isEmpty() && !line.equals(lastLine)) {
                output.note(line);
            }
            lastLine = line;
        }
        return false;
    }

    private static String describe(JsonNode shard) {
        List<JsonNode> members = shard.path("replicas").valueStream().toList();
        String missing = shard.path("wanted")
                .valueStream()
                .filter(node -> !members.contains(node))
                .map(JsonNode::asText)
                .collect(Collectors.joining(","));
        String state;
        if (!shard.path("copying").isEmpty()) {
            state = "is being copied to node " + list(shard.path("copying"));
        } else if (!missing.isEmpty()) {
            state = "waits for node " + missing;
        } else {
            state = shard.path("leader").isNull() ? "waits for a leader" : "is being handed over";
        }
        return "Shard " + shard.path("id") + " " + state + ".";
    }
}
