package io.tarry.server.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.tarry.replication.ClusterBootstrap;
import io.tarry.server.LocalCluster;
import io.tarry.server.show.Json;
import io.tarry.server.show.Table;
import io.tarry.server.show.Terminal;
import io.tarry.store.env.LocalDisk;
import java.io.IOException;
import java.util.Map;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code tarry cluster}: shows and changes a cluster through any of its nodes. */
@Command(
        name = "cluster",
        description = "Runs a local cluster, or shows and changes the nodes and shards of a cluster.",
        subcommands = LocalCluster.class)
public final class ClusterCommand {
    @Command(
            description =
                    "Shows each node's role and lag, and where each shard is. Exits with 1 if a leader is missing.")
    int status(@Mixin ApiClient api, @Mixin OutputOptions output) {
        JsonNode cluster = api.get("/api/cluster", Map.of());
        if (output.json) {
            output.print(cluster, "");
        } else {
            var table = new Table()
                    .row("NODE", "ROLE", "EPOCH", "LAG", "RACK", "CLIENTS", "PEERS", "HEALTH", "LEVEL", "SUPPORTS");
            for (JsonNode node : cluster.path("nodes")) {
                boolean running = !node.path("lagBytes").isNull();
                table.row(
                        node.path("id"),
                        node.path("draining").asBoolean()
                                ? "draining"
                                : node.path("role").asText(),
                        running ? node.path("leaderEpoch") : "-",
                        running ? node.path("lagBytes") + " B" : "-",
                        cell(node.path("rack").asText("")),
                        cell(node.path("endpoints")
                                .valueStream()
                                .map(JsonNode::asText)
                                .collect(Collectors.joining(","))),
                        cell(node.path("address").asText("")),
                        cell(node.path("health").asText("")),
                        cell(cluster.path("featureLevel").asText("")),
                        cell(node.path("maxFeatureLevel").asText("")));
            }
            table.print(output.out());
            if (cluster.path("shards").size() > 1) {
                output.out().println();
                shardTable(cluster).print(output.out());
            }
        }
        if (cluster.path("leader").isNull()) {
            throw new CommandFailure(
                    "This node sees no leader. Start a majority of the nodes, and check that they reach each other.");
        }
        for (JsonNode shard : cluster.path("shards")) {
            if (shard.path("leader").isNull()) {
                throw new CommandFailure("Shard %s has no leader. Start a majority of the nodes %s."
                        .formatted(shard.path("id"), MoveProgress.list(shard.path("replicas"))));
            }
        }
        return ExitCode.OK;
    }

    private static Table shardTable(JsonNode cluster) {
        var table = new Table().row("SHARD", "LEADER", "EPOCH", "REPLICAS", "IN SYNC", "SIZE", "MOVING TO");
        for (JsonNode shard : cluster.path("shards")) {
            table.row(
                    shard.path("id"),
                    cell(shard.path("leader").asText("")),
                    cell(shard.path("leaderEpoch").asText("")),
                    MoveProgress.list(shard.path("replicas")),
                    cell(MoveProgress.list(shard.path("inSync"))),
                    Terminal.megabytes(shard.path("logBytes").asLong()),
                    shard.path("moving").asBoolean() ? MoveProgress.list(shard.path("wanted")) : "-");
        }
        return table;
    }

    @Command(
            description =
                    "Raises the number of shards, which is the setting cluster.shards. New topics then go to the new shards.")
    int shards(
            @Mixin ApiClient api,
            @Mixin OutputOptions output,
            @Mixin MoveProgress progress,
            @Parameters(paramLabel = "COUNT", description = "How many shards the cluster should have.") int count)
            throws InterruptedException {
        JsonNode answer = api.call("POST", "/api/cluster/shards", Map.of("count", count), null);
        boolean isDone =
                progress.await(api, output, cluster -> cluster.path("shards").size() >= count);
        output.print(answer, isDone ? "The cluster has " + count + " shard(s)." : "The shards are being made.");
        return ExitCode.OK;
    }

    @Command(description = "Evens out the replicas and leaders of the shards among the running nodes.")
    int balance(
            @Mixin ApiClient api,
            @Mixin OutputOptions output,
            @Mixin MoveProgress progress,
            @Option(names = "--dry-run", description = "Only shows the plan.") boolean dryRun)
            throws InterruptedException {
        JsonNode plan = api.call("POST", "/api/cluster/balance", Map.of("dryRun", dryRun), null);
        output.print(plan, MoveProgress.describePlan(plan));
        if (!dryRun && !MoveProgress.isEmpty(plan) && progress.awaitPlan(api, output, plan)) {
            output.note("The cluster is balanced.");
        }
        return ExitCode.OK;
    }

    @Command(description = "Moves one replica of a shard to another node.")
    int move(
            @Mixin ApiClient api,
            @Mixin OutputOptions output,
            @Mixin MoveProgress progress,
            @Parameters(paramLabel = "SHARD", description = "The shard's number.") int shard,
            @Option(
                            names = "--from",
                            required = true,
                            paramLabel = "NODE",
                            description = "The node that gives up its replica.")
                    int from,
            @Option(names = "--to", required = true, paramLabel = "NODE", description = "The node that takes it.")
                    int to)
            throws InterruptedException {
        JsonNode plan = api.call("POST", "/api/cluster/move", Map.of("shard", shard, "from", from, "to", to), null);
        output.print(plan, MoveProgress.describePlan(plan));
        if (progress.awaitPlan(api, output, plan)) {
            output.note("Shard " + shard + " has moved.");
        }
        return ExitCode.OK;
    }

    private static String cell(String text) {
        return text.isEmpty() ? "-" : Terminal.escape(text);
    }

    @Command(
            description =
                    "Removes a node from the cluster permanently, after moving its shards to the others. To add a node, start it with an empty data folder.")
    int remove(
            @Mixin ApiClient api,
            @Mixin OutputOptions output,
            @Mixin MoveProgress progress,
            @Parameters(paramLabel = "NODE", description = "The node.id of the node to remove.") int nodeId)
            throws InterruptedException {
        JsonNode answer = api.call("POST", "/api/cluster/remove", Map.of("node", nodeId), null);
        if (answer.has("draining") && !progress.awaitRemoval(api, output, nodeId)) {
            output.print(answer, "Node " + nodeId + " is being drained.");
        } else {
            output.print(Json.object().put("removed", nodeId), "Node " + nodeId + " is no longer a member.");
        }
        return ExitCode.OK;
    }

    @Command(
            description = {
                "Rebuilds a cluster or a shard from one stopped node's data folder, after most of its nodes have lost their disks.",
                "Data that only the other nodes had is lost. Never start their old data folders again."
            })
    int recover(@Mixin StoreCommand.Folder folder, @Mixin OutputOptions output) throws IOException {
        ClusterBootstrap.markSurvivor(new LocalDisk(), folder.ofShard());
        output.print(
                Json.object().put("recovered", folder.path.toString()),
                folder.shard == null
                        ? "Start this node, and the others on empty folders. They copy its log."
                        : "Start this node, and the shard's other nodes without their folders of that shard. They copy its log.");
        return ExitCode.OK;
    }
}
