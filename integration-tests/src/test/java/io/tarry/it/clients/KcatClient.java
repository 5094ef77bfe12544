package io.tarry.it.clients;

import io.tarry.it.harness.Broker;
import io.tarry.it.harness.Kcat;
import java.util.List;

/** librdkafka, through kcat. */
final class KcatClient implements Client {
    @Override
    public void produce(Broker broker, String topic, String delay, List<String> values) {
        try (var kcat = new Kcat(broker)) {
            kcat.produce(topic, delay.isEmpty() ? "" : "-H x-delay=" + delay, values);
        }
    }

    @Override
    public List<String> consume(Broker broker, String topic, String group, int count) {
        try (var kcat = new Kcat(broker)) {
            return kcat.start("-G %s -q -c %d -X auto.offset.reset=earliest %s".formatted(group, count, topic))
                    .awaitSuccess();
        }
    }
}
