package io.tarry.protocol;

import static io.tarry.protocol.Messages.bytesOf;
import static io.tarry.protocol.Messages.fetched;
import static io.tarry.protocol.Messages.randomBytes;
import static io.tarry.protocol.WireClient.requestBytes;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.apache.kafka.common.protocol.ApiKeys.FETCH;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.protocol.codec.RecordSlices;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RecordSlicesTest extends SocketFixture {
    private static final int MIB = 1024 * 1024;

    private final ByteBuffer mapped = ByteBuffer.allocateDirect(24 * MIB)
            .put(randomBytes(24 * MIB))
            .flip()
            .asReadOnlyBuffer();
    private final AtomicInteger released = new AtomicInteger();

    @ParameterizedTest
    @ValueSource(ints = {4, 11, 12, 18})
    void slicesOfEverySizeArriveInOrderAndAreLeftUntouched(int version) throws Exception {
        List<ByteBuffer> slices = new ArrayList<>();
        int end = 0;
        for (int size : new int[] {1, 0, 4095, 4096, 70, 3 * MIB + 1, 100, 100, 70_000}) {
            slices.add(mapped.duplicate().position(end).limit(end + size));
            end += size;
        }
        var onHeap = MemoryRecords.readableRecords(ByteBuffer.wrap(randomBytes(200_000)));
        serveFetches(fetched(new RecordSlices(slices, end), RecordSlices.EMPTY, onHeap));
        WireClient client = connect();

        for (int id = 0; id < 2; id++) {
            client.send(requestBytes(id, new FetchRequestData(), version, "consumer"));
            assertThat(client.receive(id, new FetchResponseData(), version)
                            .responses()
                            .get(0)
                            .partitions())
                    .extracting(partition -> bytesOf(partition.records()))
                    .containsExactly(mapped.slice(0, end), ByteBuffer.allocate(0), onHeap.buffer());
        }
        await().until(() -> released.get() == 2);
    }

    @ParameterizedTest
    @CsvSource({"1024, 400000", "65536, 1000"})
    void largeReplyToASlowReaderCopiesLittleAndKeepsItsLeaseUntilWritten(int sliceBytes, long maxCopiedBytes)
            throws Exception {
        serveFetches(fetched(wholeLogInSlicesOf(sliceBytes)));
        WireClient client = connect();

        client.send(requestBytes(1, new FetchRequestData()));
        assertServerAnswers();

        await().until(() -> bytesHeld() < maxCopiedBytes);
        assertThat(released).hasValue(0);
        var partition = client.receive(1, new FetchResponseData())
                .responses()
                .get(0)
                .partitions()
                .get(0);
        assertThat(bytesOf(partition.records())).isEqualTo(mapped);
        await().until(() -> released.get() == 1);
    }

    @Test
    void leaseIsReleasedOnceWhenTheReaderLeavesHalfway() throws Exception {
        serveFetches(fetched(wholeLogInSlicesOf(MIB)));
        WireClient client = connect();
        client.send(requestBytes(1, new FetchRequestData()));
        assertServerAnswers();

        client.close();

        await().until(() -> released.get() > 0);
        server.close();
        assertThat(released).hasValue(1);
    }

    @Test
    void leaseIsReleasedOnceWhenTheServerClosesOnAReaderThatNeverReads() throws Exception {
        serveFetches(fetched(wholeLogInSlicesOf(MIB)));
        connect().send(requestBytes(1, new FetchRequestData()));
        assertServerAnswers();

        server.close();

        assertThat(released).hasValue(1);
    }

    private RecordSlices wholeLogInSlicesOf(int size) {
        return new RecordSlices(
                IntStream.range(0, mapped.limit() / size)
                        .mapToObj(i -> mapped.slice(i * size, size))
                        .toList(),
                mapped.limit());
    }

    private void serveFetches(FetchResponseData response) throws IOException {
        serve(handler(FETCH, request -> {
            request.onRelease(released::incrementAndGet);
            return completedFuture(response);
        }));
    }
}
