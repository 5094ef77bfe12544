package io.tarry.it.security;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.RunningBroker;
import io.tarry.it.harness.TestCluster;
import io.tarry.it.harness.TestTimeout;
import io.tarry.it.harness.Wire;
import java.util.stream.IntStream;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;

class GuardedClusterIT {
    @Test
    void everyNodeKnowsTheUsersAndTheLeaderJudgesWhatAFollowerPassesOn() {
        try (var cluster = new TestCluster(
                "listeners=SASL_PLAINTEXT://127.0.0.1:0",
                "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer",
                "super.users=User:admin",
                "sasl.enabled.mechanisms=PLAIN",
                "sasl.first.user=admin",
                "sasl.first.password=" + SecuredBroker.ADMIN_PASSWORD)) {
            IntStream.rangeClosed(1, 3).forEach(cluster::newNode);
            cluster.nodes().forEach(cluster::launchAsMember);
            cluster.nodes()
                    .forEach(node -> awaitLogin(node.tarry().awaitReady(), "admin", SecuredBroker.ADMIN_PASSWORD));
            try (var root = new Clients(
                    cluster.node(1).tarry(),
                    SecuredBroker.login("SASL_PLAINTEXT", "PLAIN", "admin", SecuredBroker.ADMIN_PASSWORD)
                            .split("\n"))) {
                SecuredBroker.addUser(root.admin(), "alice", "alice-secret");
                SecuredBroker.addRules(root.admin(), "ALLOW alice CREATE TOPIC alice-*");
            }

            for (TestCluster.TestNode node : cluster.nodes()) {
                awaitLogin(node.tarry(), "alice", "alice-secret");
                try (var wire = new Wire(node.tarry())) {
                    wire.logIn("alice", "alice-secret");
                    assertThat(create(wire, "alice-" + node.id())).isEqualTo(Errors.NONE);
                    assertThat(create(wire, "other")).isEqualTo(Errors.TOPIC_AUTHORIZATION_FAILED);
                }
            }
        }
    }

    private static void awaitLogin(RunningBroker node, String user, String password) {
        TestTimeout.await("a login of " + user).until(() -> {
            try (var wire = new Wire(node)) {
                return wire.logIn(user, password).errorCode() == 0;
            }
        });
    }

    private static Errors create(Wire wire, String name) {
        var request = new CreateTopicsRequestData();
        request.topics()
                .add(new CreateTopicsRequestData.CreatableTopic()
                        .setName(name)
                        .setNumPartitions(1)
                        .setReplicationFactor((short) -1));
        return Errors.forCode(wire.call(request, CreateTopicsResponseData.class)
                .topics()
                .find(name)
                .errorCode());
    }
}
