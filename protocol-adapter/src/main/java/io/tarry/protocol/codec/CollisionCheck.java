package io.tarry.protocol.codec;

import io.tarry.protocol.codec.BudgetedReader.Budget;
import io.tarry.protocol.codec.BudgetedReader.OverBudgetException;
import java.lang.reflect.Constructor;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Readable;
import org.apache.kafka.common.protocol.types.BoundField;
import org.apache.kafka.common.protocol.types.CompactArrayOf;
import org.apache.kafka.common.protocol.types.Schema;
import org.apache.kafka.common.protocol.types.TaggedFields;
import org.apache.kafka.common.protocol.types.Type;
import org.apache.kafka.common.utils.internals.ImplicitLinkedHashCollection;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a request whose keys would make Kafka's keyed collections too slow to build, before the request is decoded.
 *
 * <p>Such a collection takes cubic time to grow when its keys collide: twenty seconds for 4,000 keys, within a single
 * {@code add} that a time limit cannot interrupt. So this class walks the request by its schema, and estimates the cost
 * of growing from the keys' hash codes.
 */
final class CollisionCheck {
    /** Even if all of them collide, this many keys cost only milliseconds. */
    private static final int HARMLESS_KEYS = 256;
    /** The largest initial capacity that the generated decoders give a collection. */
    private static final int MAX_PRESIZED_ELEMENTS = 1000;

    private static final long PROBES_PER_MS = 200_000;

    private final ApiKeys api;
    private final short version;
    private final BudgetedReader reader;
    private long probesLeft;

    private CollisionCheck(ApiKeys api, short version, ByteBuffer body, Budget budget) {
        this.api = api;
        this.version = version;
        reader = new BudgetedReader(body, budget, true);
        probesLeft = budget.maxMs() * PROBES_PER_MS;
    }

    /**
     * Reads {@code body} to the end of the request.
     *
     * @throws OverBudgetException if decoding it would exceed {@code budget}
     */
    static void check(ApiKeys api, short version, ByteBuffer body, Budget budget) {
        new CollisionCheck(api, version, body, budget).walk(api.messageType.requestSchemas()[version]);
    }

    /** Returns whether a Produce request needs no check. Only its topics are in a keyed collection, so it may have any number of partitions. */
    static boolean hasFewTopics(short version, ByteBuffer produceBody) {
        var reader = new ByteBufferAccessor(produceBody);
        for (BoundField field : ApiKeys.PRODUCE.messageType.requestSchemas()[version].fields()) {
            if (field.def.type.isArray()) {
                return readLength(field.def.type, reader) <= HARMLESS_KEYS;
            }
            field.def.type.read(produceBody);
        }
        return true;
    }

    private static int readLength(Type array, Readable reader) {
        return array instanceof CompactArrayOf ? reader.readUnsignedVarint() - 1 : reader.readInt();
    }

    private void walk(Type type) {
        if (type instanceof Schema struct) {
            if (!struct.isNullable() || reader.readByte() >= 0) {
                for (BoundField field : struct.fields()) {
                    walk(field.def.type);
                }
            }
        } else if (type.isArray()) {
            walkArray(type.arrayElementType().orElseThrow(), readLength(type, reader));
        } else if (type instanceof TaggedFields) {
            for (int count = reader.readUnsignedVarint(); count > 0; count--) {
                reader.readUnsignedVarint();
                reader.readByteBuffer(reader.readUnsignedVarint());
            }
        } else {
            reader.charge(1);
            type.read(reader.buffer());
        }
    }

    private void walkArray(Type elementType, int length) {
        int start = reader.buffer().position();
        for (int i = 0; i < length; i++) {
            walk(elementType);
        }
        // The walk has verified that the elements exist, and that their contents are safe to decode.
        if (length > HARMLESS_KEYS && elementType instanceof Schema) {
            try {
                Constructor<?> decoder = keyedElementDecoder(elementType);
                if (decoder != null) {
                    chargeForGrowing(hashCodes(decoder, start, length));
                }
            } catch (ReflectiveOperationException e) {
                throw new IllegalArgumentException("An element cannot be decoded.", e);
            }
        }
    }

    /** The constructor of the generated class with this schema, or null if its elements go into a plain list. */
    private @Nullable Constructor<?> keyedElementDecoder(Type schema) throws ReflectiveOperationException {
        for (Class<?> nested : api.messageType.newRequest().getClass().getDeclaredClasses()) {
            if (ImplicitLinkedHashCollection.Element.class.isAssignableFrom(nested)
                    && Arrays.asList((Type[]) nested.getField("SCHEMAS").get(null))
                            .contains(schema)) {
                return nested.getConstructor(Readable.class, short.class);
            }
        }
        return null;
    }

    private int[] hashCodes(Constructor<?> decoder, int start, int length) throws ReflectiveOperationException {
        var elements = new ByteBufferAccessor(reader.buffer().duplicate().position(start));
        int[] hashCodes = new int[length];
        for (int i = 0; i < length; i++) {
            hashCodes[i] = decoder.newInstance(elements, version).hashCode();
        }
        return hashCodes;
    }

    /** Simulates each growth of the collection's hash table. The table grows just before it is half full. */
    private void chargeForGrowing(int[] hashCodes) {
        int buckets = 2 * Math.min(hashCodes.length, MAX_PRESIZED_ELEMENTS) + 1;
        for (; buckets / 2 <= hashCodes.length; buckets = 2 * buckets + 1) {
            int[] keysPerBucket = new int[buckets];
            for (int i = 0; i < buckets / 2; i++) {
                keysPerBucket[(hashCodes[i] & Integer.MAX_VALUE) % buckets]++;
            }
            chargeForEmptying(keysPerBucket);
        }
    }

    /**
     * Estimates the probes needed to empty the table. With linear probing, removing a key moves up each later key of
     * its cluster, and each of those is probed for again from its home bucket.
     */
    private void chargeForEmptying(int[] keysPerBucket) {
        long unplaced = 0;
        long clusterLength = 0;
        long clusterDisplacement = 0;
        // The loop continues past the end of the table while a cluster wraps around.
        for (int bucket = 0; bucket <= keysPerBucket.length || clusterLength > 0; bucket++) {
            unplaced += keysPerBucket[bucket % keysPerBucket.length];
            if (unplaced > 0) {
                unplaced--;
                clusterLength++;
                clusterDisplacement += unplaced;
            } else {
                probesLeft -= clusterLength * (clusterLength / 2 + clusterDisplacement / 3);
                clusterLength = 0;
                clusterDisplacement = 0;
                if (probesLeft < 0) {
                    throw new OverBudgetException();
                }
            }
        }
    }
}
