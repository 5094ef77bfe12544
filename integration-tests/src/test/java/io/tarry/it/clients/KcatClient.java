package io.tarry.it.clients;

import io.tarry.it.harness.Kcat;
import io.tarry.it.harness.RunningBroker;
import java.util.List;

/** librdkafka, through kcat. */
final class KcatClient implements ClientLibrary {
    @Override
    public void produce(RunningBroker broker, String topic, String delay, List<String> values) {
        try (var kcat = new Kcat(broker)) {
            kcat.produce(topic, delay.isEmpty() ? "" : "-H x-delay=" + delay, values);
        }
    }

    @Override
    public List<String> consume(RunningBroker broker, String topic, String group, int count) {
        try (var kcat = new Kcat(broker)) {
            return kcat.start("-G %s -q -c %d -X auto.offset.reset=earliest %s".formatted(group, count, topic))
                    .awaitSuccess();
        }
    }
}
