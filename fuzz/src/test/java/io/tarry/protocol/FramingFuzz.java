package io.tarry.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.UnpooledByteBufAllocator;
import io.tarry.protocol.codec.BudgetedReader;
import io.tarry.protocol.codec.DecodedRequest;
import io.tarry.protocol.handler.ApiRegistry;
import io.tarry.protocol.handler.Pipelining;
import io.tarry.protocol.net.BadInputException;
import io.tarry.protocol.net.ReceiveBuffer;
import io.tarry.store.memory.HeapLimits;
import org.apache.kafka.common.protocol.ApiKeys;

/**
 * Fuzzes request framing and decoding. The first input byte sets the size of each read, and the rest is what a client
 * sends.
 */
public final class FramingFuzz {
    private static final int MAX_REQUEST_BYTES = 1 << 20;

    private FramingFuzz() {}

    /** Loads the classes before the time limit on an input applies. */
    public static void fuzzerInitialize() {
        fuzzerTestOneInput(new byte[] {127, 0, 0, 0, 10, 0, 18, 0, 0, 0, 0, 0, 1, 0, 0});
    }

    public static void fuzzerTestOneInput(byte[] input) {
        var allocator = new UnpooledByteBufAllocator(/* preferDirect= */ true);
        var receiveBuffer = new ReceiveBuffer(allocator, MAX_REQUEST_BYTES);
        try {
            for (int at = 1; at < input.length; ) {
                int bytes = Math.min(1 + (input[0] & 0x7f), input.length - at);
                receiveBuffer.limitForLogin(input[0] < 0 ? MAX_REQUEST_BYTES : 0);
                receiveBuffer.add(allocator.directBuffer(bytes).writeBytes(input, at, bytes));
                at += bytes;
                assertThat(allocator.metric().usedDirectMemory())
                        .as("bytes held")
                        .isLessThanOrEqualTo(3L * input.length + 1024);
                while (receiveBuffer.hasRawRequest()) {
                    decodeNext(receiveBuffer);
                }
            }
        } catch (BadInputException | BudgetedReader.OverBudgetException refused) {
            // A real connection would be closed at this point.
        }
        receiveBuffer.discardPartialRawRequest();
        receiveBuffer.discardWaitingRawRequests();
        assertThat(allocator.metric().usedDirectMemory())
                .as("bytes not released")
                .isZero();
    }

    private static void decodeNext(ReceiveBuffer receiveBuffer) throws BadInputException {
        short id = receiveBuffer.peekShort();
        ReceiveBuffer.RawRequest request = receiveBuffer.take();
        try {
            if (ApiKeys.hasId(id) && ApiKeys.forId(id).hasValidVersion()) {
                ApiKeys key = ApiKeys.forId(id);
                var api =
                        new ApiRegistry.Api(key, key.oldestVersion(), key.latestVersion(false), Pipelining.ALONE, null);
                DecodedRequest.decode(api, request.bytes(), BudgetedReader.Budget.ofWorker(HeapLimits.ofThisJvm()));
            }
        } finally {
            receiveBuffer.release(request);
        }
    }
}
