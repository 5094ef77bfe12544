package io.tarry.it.cluster;

import static io.tarry.it.harness.TestTimeout.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Tarry.Stop;
import io.tarry.it.harness.TestCluster;
import io.tarry.it.harness.TestCluster.TestNode;
import io.tarry.store.command.FeatureLevel;
import java.net.http.HttpResponse;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class FeatureLevelIT {
    private static final String MAX_LEVEL = "TARRY_FEATURE_LEVEL_MAX";

    @AutoClose
    private final TestCluster cluster = new TestCluster()
            .withEachNode(node -> node.withVariable(MAX_LEVEL, "1"))
            .start();

    @Test
    void levelRisesOnlyWhenEveryMemberAllowsItAndThenKeepsOlderNodesOut() {
        String send = "{\"topic\":\"t\",\"value\":\"v\"}";
        for (TestNode node : cluster.nodes()) {
            assertThat(cluster.follower().http().tarry("cluster status").awaitSuccess())
                    .filteredOn(line -> line.matches(".* ok +1 +\\d+"))
                    .hasSize(3);
            HttpResponse<String> refusal = cluster.follower().http().call("POST", "/api/records", send);
            assertThat(refusal.statusCode()).isEqualTo(503);
            assertThat(refusal.body())
                    .contains(
                            "needs feature level 2", "node " + cluster.leader().id());
            node.tarry().withoutVariable(MAX_LEVEL).restartAfter(Stop.SIGTERM);
            cluster.awaitInSync();
        }

        await("the level to rise")
                .until(() -> cluster.nodes().stream()
                        .allMatch(node ->
                                TestCluster.status(node).path("featureLevel").asInt() == FeatureLevel.WITH_ONE_SHARD));
        assertThat(cluster.follower().http().call("POST", "/api/records", send).statusCode())
                .isEqualTo(200);

        TestNode older = cluster.newNode(4);
        older.tarry().withVariable(MAX_LEVEL, "1");
        cluster.launchAsMember(older);
        await("it to be refused")
                .until(() ->
                        older.tarry().process().stderr().stream().anyMatch(line -> line.contains("supports only 1")));
        assertThat(TestCluster.status(cluster.node(1)).path("nodes")).hasSize(3);
    }
}
