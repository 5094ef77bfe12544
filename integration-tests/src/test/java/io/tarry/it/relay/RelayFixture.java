package io.tarry.it.relay;

import static io.tarry.it.harness.Clients.get;
import static io.tarry.it.harness.TestTimeout.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.tarry.it.harness.Clients;
import io.tarry.it.harness.Headers;
import io.tarry.it.harness.Http;
import io.tarry.it.harness.Ports;
import io.tarry.it.harness.SharedKafka;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTopic;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Uuid;

/** A Tarry that relays to a Kafka which all tests share. Its topics and groups there have names of their own. The test starts it. */
final class RelayFixture implements AutoCloseable {

    /** The relay's name, with which the names of all its topics start too. */
    final String name = Clients.uniqueName("r");

    final String inbox = name + "-inbox";
    final String deadLetters = name + "-dead";
    final Http http = new Http(Ports.reserve());
    final Clients kafka = new Clients(SharedKafka.BROKER);
    final Tarry tarry = new Tarry()
            .withOptions("--test-clock", "--http-port", "" + http.port())
            .withJvmOptions("-Xmx256m")
            .withVariable("TARRY_RELAY_BOOTSTRAP_SERVERS", SharedKafka.BROKER.address())
            .withSettings(List.of(
                    "relay.topics=" + name + "-.*",
                    "relay.name=" + name,
                    "relay.inbox.topic=" + inbox,
                    "relay.dead.letter.topic=" + deadLetters));
    final Clients local = new Clients(tarry);

    private final Producer<String, String> inboxProducer = kafka.producer("max.request.size=9000000");

    /** Makes the relay use the listener that asks for a login, from the next launch on. */
    void logInWith(String password) {
        tarry.withVariable("TARRY_RELAY_BOOTSTRAP_SERVERS", "127.0.0.1:" + SharedKafka.LOGIN_PORT)
                .withVariable("TARRY_RELAY_SECURITY_PROTOCOL", "SASL_PLAINTEXT")
                .withVariable("TARRY_RELAY_SASL_MECHANISM", "PLAIN")
                .withVariable(
                        "TARRY_RELAY_SASL_JAAS_CONFIG",
                        "org.apache.kafka.common.security.plain.PlainLoginModule required username=\"%s\" password=\"%s\";"
                                .formatted(SharedKafka.USER, password));
    }

    /** Starts Tarry, and waits until the relay has created its inbox. */
    void start() {
        tarry.start();
        awaitTopic(inbox);
    }

    private TestTopic awaitTopic(String topic) {
        await("the topic " + topic)
                .until(() -> get(kafka.admin().listTopics().names()).contains(topic));
        return new TestTopic(topic, Uuid.ZERO_UUID, 1);
    }

    /** Returns a name that the relay may write to. */
    String targetName(String suffix) {
        return name + "-" + suffix;
    }

    TestTopic newTarget(String suffix, int partitionCount, String... settings) {
        return kafka.createTopic(targetName(suffix), partitionCount, settings);
    }

    /** Creates a topic in Tarry that is relayed to the target. */
    TestTopic newSource(String target, int partitionCount, String... settings) {
        String[] all = Stream.concat(Stream.of("relay.topic=" + target), Stream.of(settings))
                .toArray(String[]::new);
        return local.newTopic(partitionCount, all);
    }

    /** Returns a record for the inbox. */
    ProducerRecord<String, String> toInbox(String target, String key, String value, String... headers) {
        var record = new ProducerRecord<>(inbox, null, key, value, Headers.parse(headers));
        record.headers().add("x-deliver-to", target.getBytes(UTF_8));
        return record;
    }

    void send(TestTopic target, String value, String... headers) {
        send(toInbox(target.name(), "key", value, headers));
    }

    void send(ProducerRecord<String, String> record) {
        get(inboxProducer.send(record));
    }

    Consumer<String, String> reader(TestTopic onKafka) {
        return kafka.reader(onKafka, "isolation.level=read_committed", "allow.auto.create.topics=false");
    }

    List<ConsumerRecord<String, String>> takeDeadLetters(int count) {
        return Clients.take(reader(awaitTopic(deadLetters)), count);
    }

    void advanceClock(String by) {
        http.json("POST", "/api/clock/advance?by=" + by);
    }

    JsonNode status() {
        return http.json("GET", "/api/relay");
    }

    void awaitTaken(int records) {
        await("the relay to take " + records + " records")
                .until(() -> status().path("taken").asInt() == records);
    }

    /** Waits until the status of the relay contains the text, in an error or an incident. */
    void awaitReport(String text) {
        await("the relay's report")
                .untilAsserted(() -> assertThat(status().toString()).contains(text));
    }

    static String header(ConsumerRecord<?, ?> record, String name) {
        return new String(record.headers().lastHeader(name).value(), UTF_8);
    }

    @Override
    public void close() {
        local.close();
        kafka.close();
        tarry.close();
    }
}
