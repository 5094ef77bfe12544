package io.tarry.protocol.net;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.UnpooledByteBufAllocator;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

class ReceiveBufferTest {
    @Property(tries = 300, seed = "1")
    void framesSurviveAnyCutIntoReadsAndNeverTakeOverThriceTheBytesReceived(
            @ForAll @Size(max = 10) List<@IntRange(min = 10, max = 300) Integer> lengths,
            @ForAll @IntRange(min = 1, max = 700) int maxReadBytes,
            @ForAll Random random)
            throws BadInputException {
        ByteBuffer stream = ByteBuffer.allocate(10 * 304);
        List<ByteBuffer> sent = new ArrayList<>();
        for (int length : lengths) {
            byte[] frame = new byte[length];
            random.nextBytes(frame);
            sent.add(ByteBuffer.wrap(frame));
            stream.putInt(length).put(frame);
        }
        var allocator = new UnpooledByteBufAllocator(true);
        var inbox = new ReceiveBuffer(allocator, 300);

        for (int at = 0; at < stream.position(); ) {
            int size = Math.min(1 + random.nextInt(maxReadBytes), stream.position() - at);
            inbox.add(allocator.directBuffer(size).writeBytes(stream.array(), at, size));
            at += size;
            // A read buffer is kept while its complete requests wait, and the copy of its partial last request may have
            // doubled in size.
            assertThat(allocator.metric().usedDirectMemory())
                    .isLessThanOrEqualTo(3L * at)
                    .isLessThanOrEqualTo(inbox.neededBytes());
        }

        for (ByteBuffer expected : sent) {
            ReceiveBuffer.RawRequest frame = inbox.take();
            assertThat(frame.bytes()).isEqualTo(expected);
            inbox.release(frame);
        }
        assertThat(inbox.hasRawRequest()).isFalse();
        assertThat(inbox.neededBytes()).isZero();
        assertThat(allocator.metric().usedDirectMemory()).isZero();
    }
}
