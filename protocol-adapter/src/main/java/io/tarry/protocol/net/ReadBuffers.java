package io.tarry.protocol.net;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.util.UncheckedBooleanSupplier;

/** The buffers that one socket is read into: sized by its recent reads, unless its inbox has a place for the bytes. */
public final class ReadBuffers extends AdaptiveRecvByteBufAllocator {
    private static final int MIN_READ_BYTES = 1024;
    private static final int FIRST_READ_BYTES = 4096;

    private final Inbox inbox;

    public ReadBuffers(Inbox inbox) {
        super(MIN_READ_BYTES, FIRST_READ_BYTES, Inbox.MAX_READ_BYTES);
        maxMessagesPerRead(16);
        this.inbox = inbox;
    }

    @Override
    @SuppressWarnings("deprecation") // Netty still asks for the older interface.
    public Handle newHandle() {
        return new InboxHandle((ExtendedHandle) super.newHandle());
    }

    private final class InboxHandle extends DelegatingHandle implements ExtendedHandle {
        private final ExtendedHandle adaptive;

        InboxHandle(ExtendedHandle adaptive) {
            super(adaptive);
            this.adaptive = adaptive;
        }

        @Override
        public ByteBuf allocate(ByteBufAllocator allocator) {
            ByteBuf place = inbox.readBuffer();
            return place == null ? super.allocate(allocator) : place;
        }

        @Override
        public boolean continueReading(UncheckedBooleanSupplier maybeMoreData) {
            return adaptive.continueReading(maybeMoreData);
        }
    }
}
