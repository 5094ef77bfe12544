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
import picocli.CommandLine.Parameters;

/** {@code tarry cluster}: shows and changes a cluster through any of its nodes. */
@Command(
        name = "cluster",
        description = "Runs a local cluster, or shows and changes the nodes of a cluster.",
        subcommands = LocalCluster.class)
public final class ClusterCommand {
    @Command(description = "Shows each node's role and lag. Exits with 1 if there is no leader.")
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
                        node.path("role").asText(),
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
        }
        if (cluster.path("leader").isNull()) {
            throw new CommandFailure(
                    "This node sees no leader. Start a majority of the nodes, and check that they reach each other.");
        }
        return ExitCode.OK;
    }

    private static String cell(String text) {
        return text.isEmpty() ? "-" : Terminal.escape(text);
    }

    @Command(
            description =
                    "Removes a node from the cluster permanently. To add a node, start it with an empty data folder.")
    int remove(
            @Mixin ApiClient api,
            @Mixin OutputOptions output,
            @Parameters(paramLabel = "NODE", description = "The node.id of the node to remove.") int nodeId) {
        output.print(
                api.call("POST", "/api/cluster/remove", Map.of("node", nodeId), null),
                "Node " + nodeId + " is no longer a member.");
        return ExitCode.OK;
    }

    @Command(
            description = {
                "Rebuilds a cluster from one stopped node's data folder, after most nodes have lost their disks.",
                "Data that only the other nodes had is lost. Never start their old data folders again."
            })
    int recover(@Mixin StoreCommand.Folder folder, @Mixin OutputOptions output) throws IOException {
        ClusterBootstrap.markSurvivor(new LocalDisk(), folder.path);
        output.print(
                Json.object().put("recovered", folder.path.toString()),
                "Start this node, and the others on empty folders. They copy its log.");
        return ExitCode.OK;
    }
}
