package io.tarry.it.relay;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.Clients.take;
import static io.tarry.it.harness.Clients.values;
import static io.tarry.it.harness.TestTimeout.await;
import static io.tarry.it.relay.RelayFixture.header;
import static org.apache.kafka.common.acl.AclOperation.CREATE;
import static org.apache.kafka.common.acl.AclOperation.READ;
import static org.apache.kafka.common.acl.AclOperation.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.SharedKafka;
import io.tarry.it.harness.TestTopic;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The relay on a Kafka that asks for a login and has ACLs. */
class RelayLoginIT {
    @AutoClose
    private final RelayFixture relay = new RelayFixture();

    @Test
    void theAclsInTheManualSufficeAndThePasswordIsShownNowhere() {
        relay.logInWith(SharedKafka.PASSWORD);
        relay.tarry.start();
        relay.awaitReport("ACLs");

        TestTopic orders = relay.newTarget("orders", 1, "max.message.bytes=2000");
        allow(ResourceType.TOPIC, PatternType.LITERAL, relay.inbox, CREATE, READ);
        allow(ResourceType.TOPIC, PatternType.LITERAL, relay.deadLetters, CREATE, READ, WRITE);
        allow(ResourceType.TOPIC, PatternType.LITERAL, orders.name(), WRITE);
        allow(ResourceType.GROUP, PatternType.PREFIXED, relay.name, READ);
        allow(ResourceType.TRANSACTIONAL_ID, PatternType.PREFIXED, relay.name, WRITE);
        await("the inbox")
                .until(() -> get(relay.kafka.admin().listTopics().names()).contains(relay.inbox));
        relay.send(orders, "x".repeat(3000));
        relay.send(orders, "allowed");

        assertThat(values(take(relay.reader(orders), 1))).containsExactly("allowed");
        assertThat(header(relay.takeDeadLetters(1).get(0), "__dlq.errors.message"))
                .contains("Kafka has refused the record");
        var node = new ConfigResource(
                ConfigResource.Type.BROKER,
                "" + get(relay.local.admin().describeCluster().controller()).id());
        Config settings =
                get(relay.local.admin().describeConfigs(List.of(node)).all()).get(node);
        assertThat(settings.get("relay.sasl.mechanism").value()).isEqualTo("PLAIN");
        assertThat(settings.get("relay.sasl.jaas.config").value()).isNull();
        assertThat(relay.tarry.process().stderr() + relay.status().toString()).doesNotContain(SharedKafka.PASSWORD);
    }

    @Test
    void aWrongPasswordIsReportedAndTheBrokerServesOn() {
        relay.logInWith("not-the-password");
        relay.tarry.start();

        relay.awaitReport("Authentication failed");
        TestTopic topic = relay.local.newTopic(1);
        get(relay.local.producer().send(Clients.record(topic, "not relayed", "x-delay=10ms")));
        assertThat(values(take(relay.local.reader(topic), 1))).containsExactly("not relayed");
        assertThat(relay.tarry.process().stderr())
                .noneMatch(line ->
                        line.contains("not-the-password") || line.strip().startsWith("at "));
    }

    private void allow(ResourceType type, PatternType pattern, String name, AclOperation... operations) {
        get(relay.kafka
                .admin()
                .createAcls(Stream.of(operations)
                        .map(operation -> new AclBinding(
                                new ResourcePattern(type, name, pattern),
                                new AccessControlEntry(
                                        "User:" + SharedKafka.USER, "*", operation, AclPermissionType.ALLOW)))
                        .toList())
                .all());
    }
}
