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
    void requestsSurviveAnySplitIntoReadsAndUseAtMostThreeTimesTheBytesReceived(
            @ForAll @Size(max = 10) List<@IntRange(min = 10, max = 300) Integer> lengths,
            @ForAll @IntRange(min = 1, max = 700) int maxReadBytes,
            @ForAll Random random)
            throws BadInputException {
        ByteBuffer stream = ByteBuffer.allocate(10 * 304);
        List<ByteBuffer> sent = new ArrayList<>();
        for (int length : lengths) {
            byte[] request = new byte[length];
            random.nextBytes(request);
            sent.add(ByteBuffer.wrap(request));
            stream.putInt(length).put(request);
        }
        var allocator = new UnpooledByteBufAllocator(true);
        var receiveBuffer = new ReceiveBuffer(allocator, 300);

        for (int at = 0; at < stream.position(); ) {
            int size = Math.min(1 + random.nextInt(maxReadBytes), stream.position() - at);
            receiveBuffer.add(allocator.directBuffer(size).writeBytes(stream.array(), at, size));
            at += size;
            // A read buffer is kept while its complete requests wait, and the copy of its partial last request may have
            // doubled in size.
            assertThat(allocator.metric().usedDirectMemory())
                    .isLessThanOrEqualTo(3L * at)
                    .isLessThanOrEqualTo(receiveBuffer.neededBytes());
        }

        for (ByteBuffer expected : sent) {
            ReceiveBuffer.RawRequest request = receiveBuffer.take();
            assertThat(request.bytes()).isEqualTo(expected);
            receiveBuffer.release(request);
        }
        assertThat(receiveBuffer.hasRawRequest()).isFalse();
        assertThat(receiveBuffer.neededBytes()).isZero();
        assertThat(allocator.metric().usedDirectMemory()).isZero();
    }
}
