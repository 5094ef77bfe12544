package io.tarry.protocol.codec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.protocol.codec.BudgetedReader.Budget;
import io.tarry.protocol.codec.BudgetedReader.OverBudgetException;
import io.tarry.store.memory.HeapLimits;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.types.BoundField;
import org.apache.kafka.common.protocol.types.Schema;
import org.apache.kafka.common.protocol.types.Struct;
import org.apache.kafka.common.protocol.types.Type;
import org.junit.jupiter.api.Test;

class CollisionCheckTest {
    @Test
    void walkEndsWhereTheDecoderDoesInEveryVersionOfEveryApi() {
        for (ApiKeys api : ApiKeys.clientApis()) {
            for (short version : api.allVersions()) {
                ByteBuffer walked = encode(filled(api, version));
                ByteBuffer decoded = walked.duplicate();

                CollisionCheck.check(api, version, walked, Budget.ofWorker(new HeapLimits(4L << 30)));
                api.messageType.newRequest().read(new ByteBufferAccessor(decoded), version);

                assertThat(walked.position()).as("%s v%d", api, version).isEqualTo(decoded.position());
            }
        }
    }

    @Test
    void twentyThousandTopicsWithNumberedNamesPass() {
        ByteBuffer body = encode(repeatFirst(filled(ApiKeys.PRODUCE, 9), "topic_data", 20_000, i -> "orders-" + i));

        CollisionCheck.check(ApiKeys.PRODUCE, (short) 9, body, Budget.ofWorker(new HeapLimits(4L << 30)));

        assertThat(body.remaining()).isZero();
    }

    @Test
    void repeatedKeysAreCaughtInsideAnotherElement() {
        Struct request = filled(ApiKeys.CREATE_TOPICS, 7);
        repeatFirst((Struct) request.getArray("topics")[0], "configs", 5000, i -> "same");

        assertThatThrownBy(() -> CollisionCheck.check(
                        ApiKeys.CREATE_TOPICS, (short) 7, encode(request), Budget.ofWorker(new HeapLimits(4L << 30))))
                .isInstanceOf(OverBudgetException.class);
    }

    private static Struct repeatFirst(Struct parent, String array, int count, IntFunction<String> name) {
        Schema schema = ((Struct) parent.getArray(array)[0]).schema();
        return parent.set(
                array,
                IntStream.range(0, count)
                        .mapToObj(i -> ((Struct) filled(schema)).set("name", name.apply(i)))
                        .toArray());
    }

    private static Struct filled(ApiKeys api, int version) {
        return (Struct) filled(api.messageType.requestSchemas()[version]);
    }

    /** A value with two elements in every array, and something in every field that can hold it. */
    private static Object filled(Type type) {
        if (type instanceof Schema schema) {
            var struct = new Struct(schema);
            for (BoundField field : schema.fields()) {
                struct.set(field, filled(field.def.type));
            }
            return struct;
        }
        if (type.isArray()) {
            Type element = type.arrayElementType().orElseThrow();
            return new Object[] {filled(element), filled(element)};
        }
        byte[] bytes = new byte[300];
        boolean hasCompactLength = type.toString().startsWith("COMPACT");
        bytes[0] = (byte) (hasCompactLength ? 3 : 0);
        return type.read(ByteBuffer.wrap(bytes));
    }

    private static ByteBuffer encode(Struct struct) {
        ByteBuffer bytes = ByteBuffer.allocate(struct.sizeOf());
        struct.writeTo(bytes);
        return bytes.flip();
    }

    @Test
    void produceRequestIsSparedTheCheckOnlyIfItHasFewTopics() {
        for (short version : ApiKeys.PRODUCE.allVersions()) {
            Struct request = filled(ApiKeys.PRODUCE, version);
            Object topic = request.getArray("topic_data")[0];

            assertThat(CollisionCheck.hasFewTopics(
                            version,
                            encode(request.set(
                                    "topic_data",
                                    Collections.nCopies(256, topic).toArray()))))
                    .isTrue();
            assertThat(CollisionCheck.hasFewTopics(
                            version,
                            encode(request.set(
                                    "topic_data",
                                    Collections.nCopies(257, topic).toArray()))))
                    .isFalse();
        }
    }
}
