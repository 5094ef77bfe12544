package io.tarry.protocol.net;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.util.UncheckedBooleanSupplier;

/**
 * Allocates the buffers that one socket is read into. A read goes directly into a partial request's buffer if the
 * {@link ReceiveBuffer} offers that. Otherwise the buffer is sized by recent reads.
 */
public final class ReadBuffers extends AdaptiveRecvByteBufAllocator {
    private static final int MIN_READ_BYTES = 1024;
    private static final int FIRST_READ_BYTES = 4096;

    private final ReceiveBuffer receiveBuffer;

    public ReadBuffers(ReceiveBuffer receiveBuffer) {
        super(MIN_READ_BYTES, FIRST_READ_BYTES, ReceiveBuffer.MAX_READ_BYTES);
        maxMessagesPerRead(16);
        this.receiveBuffer = receiveBuffer;
    }

    @Override
    @SuppressWarnings("deprecation") // Netty's method signature still uses the deprecated interface.
    public Handle newHandle() {
        return new DirectReadHandle((ExtendedHandle) super.newHandle());
    }

    private final class DirectReadHandle extends DelegatingHandle implements ExtendedHandle {
        private final ExtendedHandle adaptive;

        DirectReadHandle(ExtendedHandle adaptive) {
            super(adaptive);
            this.adaptive = adaptive;
        }

        @Override
        public ByteBuf allocate(ByteBufAllocator allocator) {
            ByteBuf place = receiveBuffer.readBuffer();
            return place == null ? super.allocate(allocator) : place;
        }

        @Override
        public boolean continueReading(UncheckedBooleanSupplier maybeMoreData) {
            return adaptive.continueReading(maybeMoreData);
        }
    }
}
