package io.tarry.scheduler.pending;

import io.tarry.scheduler.index.Timer;
import io.tarry.store.codec.Sha256;
import io.tarry.store.env.Environment;
import io.tarry.store.hash.HashIndex;
import io.tarry.store.sorted.IndexStorage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.ArrayList;
import org.jspecify.annotations.Nullable;

/**
 * Finds the last timer that had an id, without reading the log. That read would go to a random position, and so to the disk once there are more
 * pending records than fit in memory. Owned by the resolver's thread.
 *
 * <p>A {@link HashIndex} maps the id's {@linkplain TimerKeys key} to the timer's position, with this payload:
 *
 * <pre>
 * 0        12      16      24        32
 * | digest | bytes | dueMs | arrival |
 * </pre>
 *
 * The digest is the start of the SHA-256 of the topic's number and the id. It tells apart ids that have the same key, even if someone has chosen them
 * to collide.
 */
final class IdIndex {
    private static final int DIGEST_AT = 0;
    private static final int DIGEST_AND_BYTES_AT = 1;
    private static final int DUE_AT = 2;
    private static final int ARRIVAL_AT = 3;
    private static final int PAYLOAD_WORDS = 4;

    private record Digest(long start, int end) {}

    private final HashIndex hashes;
    private final MessageDigest sha256 = Sha256.newDigest();
    private final long[] payload = new long[PAYLOAD_WORDS];

    IdIndex(IndexStorage store, Environment env) {
        hashes = new HashIndex(
                store,
                env,
                "ids",
                PAYLOAD_WORDS,
                (hash, position) -> store.log().has(position));
    }

    HashIndex hashes() {
        return hashes;
    }

    void add(long key, ByteBuffer id, Timer timer) {
        Digest digest = digestOf(timer.topic(), id);
        payload[DIGEST_AT] = digest.start();
        payload[DIGEST_AND_BYTES_AT] = (long) digest.end() << Integer.SIZE | timer.bytes();
        payload[DUE_AT] = timer.dueMs();
        payload[ARRIVAL_AT] = timer.arrival();
        hashes.add(key, timer.position(), payload);
    }

    /** Returns the last timer that had an id, whether or not it is pending, or null if the index has none. */
    @Nullable
    Timer last(long key, int topic, ByteBuffer id) throws IOException {
        var found = new ArrayList<Timer>(0);
        hashes.visitBackwards(key, payload, position -> {
            var stored = new Digest(payload[DIGEST_AT], (int) (payload[DIGEST_AND_BYTES_AT] >> Integer.SIZE));
            if (stored.equals(digestOf(topic, id))) {
                found.add(new Timer(
                        payload[DUE_AT], payload[ARRIVAL_AT], position, (int) payload[DIGEST_AND_BYTES_AT], topic));
            }
            return found.isEmpty();
        });
        return found.isEmpty() ? null : found.get(0);
    }

    private Digest digestOf(int topic, ByteBuffer id) {
        sha256.update(ByteBuffer.allocate(Integer.BYTES).putInt(0, topic));
        sha256.update(id.duplicate());
        ByteBuffer whole = ByteBuffer.wrap(sha256.digest());
        return new Digest(whole.getLong(), whole.getInt());
    }
}
