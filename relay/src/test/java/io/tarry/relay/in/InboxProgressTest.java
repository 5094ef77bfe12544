package io.tarry.relay.in;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.relay.kafka.InboxFetcher;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.api.Test;

class InboxProgressTest {
    private final InboxProgress progress = new InboxProgress(2);

    private void fetched(int partition, long askedAtMs, long highWatermark, long nextOffset) {
        progress.stored(
                new InboxFetcher.Part(partition, ByteBuffer.allocate(0), List.of(), highWatermark, askedAtMs),
                nextOffset);
    }

    @Test
    void theSlowestPartitionCounts() {
        fetched(0, 100, 5, 5);
        assertThat(progress.readThroughMs()).isEqualTo(InboxProgress.NEVER_MS);

        fetched(1, 200, 0, 0);
        assertThat(progress.readThroughMs()).isEqualTo(100);
    }

    @Test
    void anOpenTransactionHoldsTheTimeBack() {
        fetched(1, 9000, 0, 0);
        fetched(0, 100, 5, 5);
        fetched(0, 200, 8, 5);
        fetched(0, 300, 9, 5);

        assertThat(progress.readThroughMs()).isEqualTo(100);
        assertThat(progress.lagOffsets()).isEqualTo(4);
    }

    @Test
    void aRelayThatStaysALittleBehindStillAdvances() {
        fetched(1, 9000, 0, 0);
        fetched(0, 100, 20, 10);
        fetched(0, 200, 30, 19);
        assertThat(progress.readThroughMs()).isEqualTo(InboxProgress.NEVER_MS);

        fetched(0, 300, 40, 30);
        assertThat(progress.readThroughMs()).isEqualTo(100);
        fetched(0, 400, 50, 40);
        assertThat(progress.readThroughMs()).isEqualTo(300);
    }
}
