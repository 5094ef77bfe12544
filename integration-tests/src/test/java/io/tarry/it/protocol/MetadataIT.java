package io.tarry.it.protocol;

import static io.tarry.it.harness.Clients.uniqueName;
import static io.tarry.it.harness.Requests.metadata;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.RunningBroker;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.harness.Wire;
import java.util.List;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponseTopic;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class MetadataIT {
    private final RunningBroker tarry = Tarry.shared();

    @AutoClose
    private final Clients clients = new Clients(tarry);

    @AutoClose
    private final Wire wire = new Wire(tarry);

    private final TestTopic topic = clients.newTopic(1);

    @Test
    void aNullListMeansAllTopics() {
        assertThat(topicsIn(metadata().setTopics(null), 1)).contains(topic.name());
    }

    @Test
    void anEmptyListMeansAllTopicsInVersionZeroAndNoneAfter() {
        assertThat(topicsIn(metadata(), 0)).contains(topic.name());
        assertThat(topicsIn(metadata(), 1)).isEmpty();
    }

    @Test
    void aRequestThatForbidsAutoCreationCreatesNothing() {
        String name = uniqueName("absent");

        var answer = wire.call(metadata(name).setAllowAutoTopicCreation(false), MetadataResponseData.class);

        assertThat(Errors.forCode(answer.topics().find(name).errorCode())).isEqualTo(Errors.UNKNOWN_TOPIC_OR_PARTITION);
        // This would fail if the request had created the topic, even in the background.
        assertThatCode(() -> clients.createTopic(name, 1)).doesNotThrowAnyException();
    }

    private List<String> topicsIn(MetadataRequestData request, int version) {
        return wire.call(request, version, MetadataResponseData.class).topics().stream()
                .map(MetadataResponseTopic::name)
                .toList();
    }
}
