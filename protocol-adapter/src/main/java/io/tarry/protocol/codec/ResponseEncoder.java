package io.tarry.protocol.codec;

import io.tarry.protocol.net.SendBuffer;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.message.ResponseHeaderData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.MessageSizeAccumulator;
import org.apache.kafka.common.protocol.ObjectSerializationCache;
import org.apache.kafka.common.record.internal.BaseRecords;
import org.jspecify.annotations.Nullable;

/**
 * Encodes responses into parts for a {@link SendBuffer}. The fields are written to a new buffer, and the records
 * between them are passed on without copying. Owned by the connection's event loop.
 */
public final class ResponseEncoder {
    private final SendBuffer sendBuffer;
    /**
     * Shared by the responses of one burst, because it is larger than a typical response. It cannot be cleared, so it
     * is dropped after each burst.
     */
    private @Nullable ObjectSerializationCache cache;

    public ResponseEncoder(SendBuffer sendBuffer) {
        this.sendBuffer = sendBuffer;
    }

    /** Queues one response. If this throws, nothing was queued. */
    public void encode(ApiKeys api, short version, int correlationId, ApiMessage body) {
        if (body.apiKey() != api.id) {
            throw new IllegalArgumentException(body.getClass().getSimpleName() + " does not answer " + api.name);
        }
        if (cache == null) {
            cache = new ObjectSerializationCache();
        }
        var header = new ResponseHeaderData().setCorrelationId(correlationId);
        short headerVersion = api.responseHeaderVersion(version);
        var size = new MessageSizeAccumulator();
        header.addSize(size, cache, headerVersion);
        body.addSize(size, cache, version);

        var writer = new PartWriter(ByteBuffer.allocate(Integer.BYTES + size.sizeExcludingZeroCopy()));
        writer.writeInt(size.totalSize());
        header.write(writer, cache, headerVersion);
        body.write(writer, cache, version);
        writer.sendTo(sendBuffer);
    }

    public void endBurst() {
        cache = null;
    }

    private static final class PartWriter extends ByteBufferAccessor {
        private final List<ByteBuffer> earlierParts = new ArrayList<>();
        private int partStart;

        PartWriter(ByteBuffer fields) {
            super(fields);
        }

        @Override
        public void writeRecords(BaseRecords records) {
            if (!(records instanceof RecordSlices slices)) {
                super.writeRecords(records);
                return;
            }
            long sizeBytes = 0;
            for (ByteBuffer slice : slices.slices()) {
                writeByteBuffer(slice);
                sizeBytes += slice.remaining();
            }
            if (sizeBytes != slices.sizeInBytes()) {
                throw new IllegalArgumentException(
                        "Record slices of " + sizeBytes + " bytes claim to have " + slices.sizeInBytes());
            }
        }

        @Override
        public void writeByteBuffer(ByteBuffer bytes) {
            if (!bytes.hasRemaining()) {
                return;
            }
            int partEnd = buffer().position();
            if (partEnd > partStart) {
                earlierParts.add(buffer().slice(partStart, partEnd - partStart));
                partStart = partEnd;
            }
            earlierParts.add(bytes);
        }

        void sendTo(SendBuffer sendBuffer) {
            for (int i = 0; i < earlierParts.size(); i++) {
                sendBuffer.add(earlierParts.get(i));
            }
            sendBuffer.add(buffer().flip().position(partStart));
        }
    }
}
