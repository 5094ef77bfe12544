package io.tarry.broker.access;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.command.LoggedMap;
import io.tarry.store.command.WriteQueue;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.memory.StateBudget;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.jspecify.annotations.Nullable;

/**
 * Byte-rate quotas by user and client id. The limits are stored in the log, and each node measures its own clients.
 * Thread-safe. The key and the value of a {@link EntryKind#QUOTA} row are:
 *
 * <pre>
 * | count (1) | { type | has a name (1) | name } ... |   and   | count (1) | { key | bytes a second (8) } ... |
 * </pre>
 */
public final class Quotas {
    public static final String PRODUCE = "producer_byte_rate";
    public static final String FETCH = "consumer_byte_rate";

    private final LoggedMap<QuotaEntity, Map<String, Long>> table;

    private final int burstSeconds;
    private final QuotaMeters meters;

    Quotas(WriteQueue writes, StateBudget budget, AccessConfig config, QuotaMeters meters) {
        this.meters = meters;
        burstSeconds = config.burstSeconds();
        table = new Layout().newTable(writes, budget, "quotas", EntryKind.QUOTA);
    }

    LoggedMap<?, ?> table() {
        return table;
    }

    public boolean isEmpty() {
        return table.isEmpty();
    }

    /** A live view of each entity's rates, by quota key. */
    public Map<QuotaEntity, Map<String, Long>> all() {
        return table.rows();
    }

    /** Sets the given rates of an entity. An empty value removes that rate. */
    public CompletableFuture<?> alter(QuotaEntity entity, Map<String, OptionalDouble> rates, boolean validateOnly) {
        entity.check();
        rates.forEach(Quotas::check);
        return table.change(entity, present -> {
            var next = new TreeMap<String, Long>(present == null ? Map.of() : present);
            rates.forEach(
                    (key, rate) -> rate.ifPresentOrElse(given -> next.put(key, (long) given), () -> next.remove(key)));
            return validateOnly ? present : next.isEmpty() ? null : next;
        });
    }

    private static void check(String key, OptionalDouble given) {
        if (!key.equals(PRODUCE) && !key.equals(FETCH)) {
            throw new InvalidRequestException("Tarry has only the quotas " + PRODUCE + " and " + FETCH + ".");
        }
        double rate = given.orElse(1);
        if (!(rate >= 1 && rate <= (double) Long.MAX_VALUE && rate == Math.rint(rate))) {
            throw new InvalidRequestException("Give " + key + " as a whole number of bytes, from 1.");
        }
    }

    /** Counts bytes that a client has produced or fetched, and returns its throttle time in milliseconds. */
    public int charge(String key, String user, String clientId, long bytes) {
        QuotaEntity entity = entityFor(key, user, clientId);
        Long rate = entity == null ? null : rateOf(entity, key);
        if (entity == null || rate == null) {
            return 0;
        }
        var account = new QuotaMeters.Account(
                key, partOf(entity, QuotaEntity.USER, user), partOf(entity, QuotaEntity.CLIENT_ID, clientId));
        return meters.charge(account, bytes, rate, burstSeconds);
    }

    /**
     * The most bytes that a client may transfer at once without being throttled, or {@link Integer#MAX_VALUE} if it has
     * no quota.
     */
    public int burstBytes(String key, String user, String clientId) {
        QuotaEntity entity = entityFor(key, user, clientId);
        Long rate = entity == null ? null : rateOf(entity, key);
        return rate == null ? Integer.MAX_VALUE : (int) ((double) rate * burstSeconds); // The cast saturates.
    }

    private @Nullable QuotaEntity entityFor(String key, String user, String clientId) {
        return QuotaEntity.candidatesFor(user, clientId).stream()
                .filter(entity -> rateOf(entity, key) != null)
                .findFirst()
                .orElse(null);
    }

    private @Nullable Long rateOf(QuotaEntity entity, String key) {
        return table.rows().getOrDefault(entity, Map.of()).get(key);
    }

    private static String partOf(QuotaEntity entity, String type, String name) {
        return entity.parts().containsKey(type)
                ? name.substring(0, Math.min(name.length(), AccessControl.MAX_NAME_CHARS))
                : "";
    }

    private static final class Layout extends AccessRowLayout<QuotaEntity, Map<String, Long>> {
        @Override
        public void writeKey(Encoder out, QuotaEntity entity) {
            out.putByte(entity.parts().size());
            new TreeMap<>(entity.parts())
                    .forEach((type, name) -> out.putString(type)
                            .putByte(name.isPresent() ? 1 : 0)
                            .putString(name.orElse("")));
        }

        @Override
        public QuotaEntity readKey(Decoder in) {
            var parts = new HashMap<String, Optional<String>>();
            for (int left = in.getByte(); left > 0; left--) {
                String type = in.getString();
                boolean named = in.getByte() != 0;
                String name = in.getString();
                parts.put(type, named ? Optional.of(name) : Optional.empty());
            }
            return new QuotaEntity(parts);
        }

        @Override
        void writePresentValue(Encoder out, Map<String, Long> rates) {
            out.putByte(rates.size());
            rates.forEach((key, rate) -> out.putString(key).putLong(rate));
        }

        @Override
        Map<String, Long> readPresentValue(Decoder in) {
            var rates = new TreeMap<String, Long>();
            for (int left = in.getByte(); left > 0; left--) {
                rates.put(in.getString(), in.getLong());
            }
            return rates;
        }
    }
}
