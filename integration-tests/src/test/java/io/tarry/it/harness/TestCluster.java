package io.tarry.it.harness;

import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Nodes of the built product, each a process, that reach each other through a {@link ClusterProxy}. */
public final class TestCluster implements RunningBroker {

    private final ClusterProxy network = new ClusterProxy();
    private final Map<Integer, TestNode> nodesById = new TreeMap<>();
    private final List<String> settings;
    private int firstNodes = 3;

    /** One node, whether or not it is running. */
    public record TestNode(int id, Tarry tarry, Http http, String voter) {}

    public TestCluster(String... settings) {
        this.settings = new ArrayList<>(List.of(settings));
    }

    public TestCluster withSettings(List<String> more) {
        settings.addAll(more);
        return this;
    }

    /** Sets how many nodes the cluster starts with, instead of three. */
    public TestCluster withNodes(int count) {
        firstNodes = count;
        return this;
    }

    /** Makes the first nodes, and prepares each before it first starts. */
    public TestCluster withEachNode(Consumer<Tarry> prepare) {
        IntStream.rangeClosed(1, firstNodes)
                .forEach(id -> prepare.accept(newNode(id).tarry()));
        return this;
    }

    /** Starts the first nodes, and waits until they are in sync. */
    public TestCluster start() {
        IntStream.rangeClosed(1, firstNodes)
                .filter(id -> !nodesById.containsKey(id))
                .forEach(this::newNode);
        nodesById.values().forEach(this::launchAsMember);
        nodesById.values().forEach(member -> member.tarry().awaitReady());
        awaitInSync();
        return this;
    }

    /**
     * Makes a node, which runs on its own if it is started before it is
     * {@linkplain #launchAsMember launched as a member}.
     */
    public TestNode newNode(int id) {
        int clusterPort = Ports.reserve();
        int httpPort = Ports.reserve();
        Tarry tarry = new Tarry()
                .withVariable("TARRY_HTTP_PORT", "" + httpPort)
                .withSetting("node.id=" + id)
                .withSetting("cluster.listen.address=127.0.0.1:" + clusterPort);
        settings.forEach(tarry::withSetting);
        nodesById.put(
                id, new TestNode(id, tarry, new Http(httpPort), id + "@127.0.0.1:" + network.connect(id, clusterPort)));
        return node(id);
    }

    public void launchAsMember(TestNode member) {
        String voters = nodesById.values().stream().map(TestNode::voter).collect(Collectors.joining(","));
        member.tarry().withVariable("TARRY_CONTROLLER_QUORUM_VOTERS", voters).launch();
    }

    /** Forgets a node that has been removed. */
    public void drop(TestNode member) {
        nodesById.remove(member.id()).tarry().close();
    }

    public TestNode node(int id) {
        return nodesById.get(id);
    }

    public List<TestNode> nodes() {
        return List.copyOf(nodesById.values());
    }

    public List<TestNode> allBut(TestNode member) {
        return nodes().stream().filter(each -> each.id() != member.id()).toList();
    }

    public ClusterProxy network() {
        return network;
    }

    public TestNode leader() {
        return leaderOf(0);
    }

    public TestNode leaderOf(int shard) {
        return leaderAmong(
                nodes().stream()
                        .filter(member -> member.tarry().process().isAlive())
                        .toList(),
                shard);
    }

    /** Waits until one of these says that it leads. */
    public TestNode leaderAmong(List<TestNode> candidates) {
        return leaderAmong(candidates, 0);
    }

    /** Waits until one of these says that it leads a shard. A released build lists no shards. */
    public TestNode leaderAmong(List<TestNode> candidates, int shard) {
        return await("a leader of shard " + shard)
                .pollInterval(Duration.ofMillis(50))
                .until(
                        () -> candidates.stream()
                                .filter(member -> status(member)
                                                .at(shard == 0 ? "/leader" : "/shards/" + shard + "/leader")
                                                .asInt(-1)
                                        == member.id())
                                .findAny(),
                        Optional::isPresent)
                .orElseThrow();
    }

    /** Returns the nodes that a shard is on, as its leader sees them. */
    public List<TestNode> replicasOf(int shard) {
        JsonNode listed = status(leaderOf(shard)).at("/shards/" + shard + "/replicas");
        return listed.isMissingNode()
                ? nodes()
                : listed.valueStream().map(id -> node(id.asInt())).toList();
    }

    public int shardCount() {
        return Math.max(status(leader()).path("shards").size(), 1);
    }

    public TestNode follower() {
        return allBut(leader()).get(0);
    }

    /** Waits until every node sees all of them as members that serve clients, under one leader and in its epoch, and every shard in its place. */
    public void awaitInSync() {
        await("all nodes to be in sync")
                .pollInterval(Duration.ofMillis(50))
                .until(() -> nodes().stream().allMatch(member -> {
                    assertThat(member.tarry().process().isAlive())
                            .as("node %d is running", member.id())
                            .isTrue();
                    JsonNode status = status(member);
                    List<JsonNode> members = status.path("nodes").valueStream().toList();
                    return status.path("leader").isInt()
                            && status.path("shards")
                                    .valueStream()
                                    .allMatch(shard -> shard.path("leader").isInt()
                                            && !shard.path("moving").asBoolean()
                                            && shard.path("inSync").size()
                                                    == shard.path("replicas").size())
                            && members.size() == nodesById.size()
                            && members.stream()
                                    .allMatch(each -> !each.path("endpoints").isEmpty()
                                            && each.path("health").asText("ok").equals("ok")
                                            && each.path("leaderEpoch")
                                                    .equals(members.get(0).path("leaderEpoch")));
                }));
    }

    /** Returns the node's view of the cluster, or a missing node if it does not answer. */
    public static JsonNode status(TestNode member) {
        try {
            var connection = URI.create("http://localhost:" + member.http().port() + "/api/cluster")
                    .toURL()
                    .openConnection();
            connection.setReadTimeout(2000);
            try (InputStream in = connection.getInputStream()) {
                return JSON.readTree(in);
            }
        } catch (IOException down) {
            return JSON.missingNode();
        }
    }

    /** Returns what one node says of another, or a missing node if it says nothing. */
    public static JsonNode statusOf(TestNode member, TestNode seenFrom) {
        return status(seenFrom)
                .path("nodes")
                .valueStream()
                .filter(each -> each.path("id").asInt() == member.id())
                .findAny()
                .orElse(JSON.missingNode());
    }

    private static final ObjectMapper JSON = new ObjectMapper();

    /** Kills a node and gives it an empty disk. */
    public static void wipe(TestNode member) {
        member.tarry().process().close();
        Build.delete(member.tarry().dataFolder());
        member.tarry().launch();
    }

    @Override
    public int port() {
        return leader().tarry().port();
    }

    @Override
    public String address() {
        return nodes().stream().map(member -> member.tarry().address()).collect(Collectors.joining(","));
    }

    @Override
    public void close() {
        nodesById.values().forEach(member -> member.tarry().close());
        network.close();
    }
}
