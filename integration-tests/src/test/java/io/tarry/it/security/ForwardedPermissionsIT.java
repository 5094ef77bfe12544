package io.tarry.it.security;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.TestTimeout.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.TestCluster;
import io.tarry.it.harness.TestCluster.TestNode;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A follower forwards an HTTP request as its caller, and never with more permissions than that caller has. */
class ForwardedPermissionsIT {
    @AutoClose
    private final TestCluster cluster = new TestCluster(
                    "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer",
                    "super.users=User:admin",
                    "sasl.first.user=admin")
            .withEachNode(node -> node.withListeners("SASL_PLAINTEXT://127.0.0.1:" + node.port())
                    .withVariable("TARRY_SASL_FIRST_PASSWORD", SecuredBroker.ADMIN_PASSWORD));

    @Test
    void everyNodeAppliesTheCallersPermissions() {
        cluster.nodes().forEach(cluster::launchAsMember);
        cluster.nodes().forEach(node -> node.tarry().awaitReady());
        awaitStatus("admin:" + SecuredBroker.ADMIN_PASSWORD, "own", 200);
        String login = SecuredBroker.login("SASL_PLAINTEXT", "SCRAM-SHA-512", "admin", SecuredBroker.ADMIN_PASSWORD);
        try (var clients = new Clients(cluster, login.lines().toArray(String[]::new))) {
            SecuredBroker.addUser(clients.admin(), "alice", "secret");
            get(clients.admin()
                    .createAcls(List.of(SecuredBroker.rule("ALLOW alice WRITE TOPIC own")))
                    .all());
        }

        awaitStatus("alice:secret", "own", 200);
        for (TestNode node : cluster.nodes()) {
            HttpResponse<String> refusal = send(node, "alice:secret", "other");
            assertThat(refusal.statusCode()).isEqualTo(403);
            assertThat(refusal.body()).contains("User:alice lacks WRITE");
            assertThat(send(node, "alice:wrong", "own").statusCode()).isEqualTo(401);
        }
    }

    private void awaitStatus(String login, String topic, int status) {
        await("every node to answer " + status)
                .until(() -> cluster.nodes().stream()
                        .allMatch(node -> send(node, login, topic).statusCode() == status));
    }

    private static HttpResponse<String> send(TestNode node, String login, String topic) {
        var request = HttpRequest.newBuilder(
                        URI.create("http://localhost:" + node.http().port() + "/api/records"))
                .header("Authorization", "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8)))
                .POST(HttpRequest.BodyPublishers.ofString("{\"topic\":\"" + topic + "\",\"value\":\"v\"}"))
                .build();
        return get(node.http().client().sendAsync(request, HttpResponse.BodyHandlers.ofString()));
    }
}
