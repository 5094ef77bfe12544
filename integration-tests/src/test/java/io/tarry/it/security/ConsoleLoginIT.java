package io.tarry.it.security;

import static io.tarry.it.harness.Clients.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Browser;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.TestTopic;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.junit.jupiter.api.Test;

/** The console of a user who has rights to one topic and one group. */
class ConsoleLoginIT {
    @Test
    void userSeesAndChangesTheirOwnTopicAndLearnsNothingOfAnother() throws Exception {
        try (var broker = new SecuredBroker(
                        "listeners=SASL_PLAINTEXT://127.0.0.1:0\nsasl.enabled.mechanisms=SCRAM-SHA-256");
                var browser = new Browser("alice:alice-secret@localhost:" + broker.httpPort())) {
            Clients admin = broker.clients(
                    0, SecuredBroker.login("SASL_PLAINTEXT", "SCRAM-SHA-256", "admin", SecuredBroker.ADMIN_PASSWORD));
            SecuredBroker.addUser(admin.admin(), "alice", "alice-secret");
            SecuredBroker.addRules(
                    admin.admin(),
                    "ALLOW alice READ TOPIC orders",
                    "ALLOW alice WRITE TOPIC orders",
                    "ALLOW alice READ TOPIC audit",
                    "ALLOW alice DESCRIBE GROUP billing");
            Producer<String, String> producer = admin.producer();
            for (String name : List.of("salaries", "orders", "audit")) {
                TestTopic topic = admin.createTopic(name, 1);
                get(producer.send(Clients.record(topic, "now")));
                get(producer.send(Clients.record(topic, "later", "x-delay=1h")));
                get(admin.admin()
                        .alterConsumerGroupOffsets("billing", Map.of(topic.partition(0), new OffsetAndMetadata(0)))
                        .all());
            }

            browser.open("overview")
                    .sees("Logged in as alice")
                    .seesColumn("Your topics", 1, "audit", "orders")
                    .screenshot("restricted");
            browser.click("Timeline")
                    .clickOn("a[href='#timeline?topic=orders']")
                    .sees("1 record from")
                    .clickOn(".bar")
                    .openRow("later");
            browser.click("Cancel…").click("Cancel it").sees("Cancelled 1 record.");
            browser.click("Pending")
                    .clickOn("a[href='#pending?topic=audit']")
                    .sees("1 record in audit", "later")
                    .seesNo("Cancel all");
            browser.click("Topics")
                    .click("orders")
                    .sees("now")
                    .seesNo("Pause delivery")
                    .click("Settings")
                    .sees("lacks DescribeConfigs");
            browser.click("Groups")
                    .seesColumn("The furthest behind first", 5, "2")
                    .click("billing")
                    .seesColumn("Partitions", 1, "audit", "orders");
            browser.click("Health")
                    .sees("healthy", "need Describe on the cluster")
                    .seesNo("Error:");
            browser.click("Send").type("topic", "audit").seesIn(".error", "lacks WRITE on the topic audit");

            // The first record that was scheduled has this handle.
            assertThat(
                            browser.run(
                                    "return fetch(location.origin + '/api/delayed/record?handle=18-0').then(answer => answer.text())"))
                    .asString()
                    .contains("lacks READ on the topic of that record")
                    .doesNotContain("salaries");
        }
    }
}
