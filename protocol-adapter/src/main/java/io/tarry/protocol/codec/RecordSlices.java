package io.tarry.protocol.codec;

import io.tarry.protocol.handler.Request;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.record.internal.BaseRecords;
import org.apache.kafka.common.record.internal.RecordsSend;

/**
 * The record batches of one partition in a response, as slices of the mapped log.
 *
 * <p>The slices are read on an event loop, so their pages must be in memory, and they must stay mapped until the
 * request's {@linkplain Request#onRelease release action} runs. Their positions and limits are not changed.
 *
 * @param sizeInBytes the sum of the slices' remaining bytes
 */
public record RecordSlices(List<ByteBuffer> slices, int sizeInBytes) implements BaseRecords {
    public static final RecordSlices EMPTY = new RecordSlices(List.of(), 0);

    @Override
    public RecordsSend<? extends BaseRecords> toSend() {
        throw new UnsupportedOperationException("Record slices are sent by Tarry's transport, not by Kafka's.");
    }
}
