package io.tarry.it.protocol;

import static io.tarry.it.harness.Requests.atOffset;
import static io.tarry.it.harness.Requests.fetch;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.FetchResponses;
import io.tarry.it.harness.RunningBroker;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.harness.Wire;
import io.tarry.it.harness.WireBatch;
import java.util.List;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.ForgottenTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class FetchSessionIT {
    private static final int OPENING_EPOCH = 0;
    private static final int CLOSING_EPOCH = -1;

    private final RunningBroker tarry = Tarry.shared();

    @AutoClose
    private final Clients clients = new Clients(tarry);

    @AutoClose
    private final Wire wire = new Wire(tarry);

    private final TestTopic topic = clients.newTopic(2);
    private final FetchResponseData opened =
            wire.fetch(fetch(topic, atOffset(0, 0), atOffset(1, 0)).setSessionEpoch(OPENING_EPOCH));

    @Test
    void theFirstAnswerHasASessionIdAndEveryPartition() {
        assertThat(opened.sessionId()).isNotZero();
        assertThat(FetchResponses.partitions(opened))
                .extracting(PartitionData::partitionIndex)
                .containsExactly(0, 1);
    }

    @Test
    void laterAnswersHaveOnlyThePartitionsWithNews() {
        assertThat(inSession(1, fetch()).responses()).isEmpty();
        wire.produce(topic, 1, WireBatch.of("news"));

        FetchResponseData answer = inSession(2, fetch());

        assertThat(FetchResponses.partitions(answer))
                .extracting(PartitionData::partitionIndex)
                .containsExactly(1);
        assertThat(FetchResponses.values(answer)).containsExactly("news");
    }

    @Test
    void aSessionRemembersTheOffsetItWasLastGiven() {
        wire.append(topic, WireBatch.of("old"));
        inSession(1, fetch(topic, atOffset(0, 1)));
        wire.append(topic, WireBatch.of("new"));

        assertThat(FetchResponses.values(inSession(2, fetch()))).containsExactly("new");
    }

    @Test
    void aForgottenPartitionIsNoLongerRead() {
        wire.produce(topic, 0, WireBatch.of("forgotten"));
        wire.produce(topic, 1, WireBatch.of("kept"));
        var forgotten = new ForgottenTopic().setTopicId(topic.id()).setPartitions(List.of(0));

        assertThat(FetchResponses.values(inSession(1, fetch().setForgottenTopicsData(List.of(forgotten)))))
                .containsExactly("kept");
    }

    @Test
    void aPartitionThatFillsEveryAnswerDoesNotStarveTheOthers() {
        wire.produce(topic, 0, WireBatch.of("greedy"));
        wire.produce(topic, 1, WireBatch.of("patient"));

        assertThat(FetchResponses.values(inSession(1, fetch().setMaxBytes(1)))).containsExactly("greedy");
        assertThat(FetchResponses.values(inSession(2, fetch().setMaxBytes(1)))).containsExactly("patient");
    }

    @Test
    void anEpochOutOfTurnIsRefused() {
        assertThat(Errors.forCode(inSession(2, fetch()).errorCode())).isEqualTo(Errors.INVALID_FETCH_SESSION_EPOCH);
    }

    @Test
    void aClosedSessionIsNotFound() {
        assertThat(inSession(CLOSING_EPOCH, fetch()).sessionId()).isZero();

        assertThat(Errors.forCode(inSession(1, fetch()).errorCode())).isEqualTo(Errors.FETCH_SESSION_ID_NOT_FOUND);
    }

    private FetchResponseData inSession(int epoch, FetchRequestData request) {
        return wire.fetch(request.setSessionId(opened.sessionId()).setSessionEpoch(epoch));
    }
}
