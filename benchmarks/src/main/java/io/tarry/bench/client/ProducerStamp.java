package io.tarry.bench.client;

import io.tarry.bench.server.BrokerProcess;
import io.tarry.bench.server.Contender;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.common.utils.internals.Crc32C;

/** Makes requests that were encoded in advance idempotent, as those of a stock producer are. It stands for one producer. */
final class ProducerStamp {
    private static final int CRC_AT = 17;
    private static final int ATTRIBUTES_AT = 21;
    private static final int PRODUCER_ID_AT = 43;
    private static final int EPOCH_AT = 51;
    private static final int SEQUENCE_AT = 53;
    private static final int COUNT_AT = 57;
    private static final long RETRY_MS = 100;

    private final InitProducerIdResponseData producer;
    private final Map<BenchTopic, int[]> nextSequences = new HashMap<>();
    private ByteBuffer copy = ByteBuffer.allocate(0);

    /** Asks the broker for a producer id. The floor server has none to give, and does not look at them. */
    ProducerStamp(BrokerProcess server) throws IOException {
        producer = server.contender() == Contender.FLOOR ? new InitProducerIdResponseData() : initProducer(server);
    }

    private static InitProducerIdResponseData initProducer(BrokerProcess server) throws IOException {
        try (var connection = new BenchConnection(server.address())) {
            while (true) {
                var answer = connection.call(
                        new InitProducerIdRequestData().setTransactionalId(null), InitProducerIdResponseData.class);
                Errors error = Errors.forCode(answer.errorCode());
                if (!(error.exception() instanceof RetriableException)) {
                    error.maybeThrow();
                    return answer;
                }
                Utils.sleep(RETRY_MS);
            }
        }
    }

    /** Returns a copy of the request, with this producer's id and its next sequence numbers. The copy is valid until the next call. */
    ByteBuffer apply(ProduceRequests.Encoded request) {
        int bytes = request.frame().limit();
        if (copy.capacity() < bytes) {
            copy = ByteBuffer.allocateDirect(2 * bytes);
        }
        copy.clear().put(0, request.frame(), 0, bytes);
        int[] sequences = nextSequences.computeIfAbsent(request.topic(), topic -> new int[topic.partitions()]);
        for (ProduceRequests.PlacedBatch placed : request.batches()) {
            ByteBuffer batch = copy.slice(placed.at(), placed.bytes());
            batch.putLong(PRODUCER_ID_AT, producer.producerId())
                    .putShort(EPOCH_AT, producer.producerEpoch())
                    .putInt(SEQUENCE_AT, sequences[placed.partition()]);
            batch.putInt(CRC_AT, (int) Crc32C.compute(batch, ATTRIBUTES_AT, placed.bytes() - ATTRIBUTES_AT));
            sequences[placed.partition()] += batch.getInt(COUNT_AT);
        }
        return copy.limit(bytes);
    }
}
