package io.tarry.broker.config;

import java.util.function.ToIntFunction;
import org.apache.kafka.common.config.ConfigDef;

/** The broker's settings for transactions. All except {@code maxIds} are also Kafka settings. */
public record TransactionsConfig(int maxTimeoutMs, int idExpiryMs, int expiryCheckIntervalMs, int maxIds) {
    private static final String MAX_TIMEOUT = "transaction.max.timeout.ms";
    private static final String ID_EXPIRY = "transactional.id.expiration.ms";
    private static final String EXPIRY_CHECK_INTERVAL = "transaction.remove.expired.transaction.cleanup.interval.ms";
    private static final String MAX_IDS = "max.transactional.ids";

    static void define(ConfigDef settings) {
        define(settings, MAX_TIMEOUT, 900_000, "The longest transaction.timeout.ms that a producer may ask for.");
        define(settings, ID_EXPIRY, 604_800_000, "How long an unused transactional id is kept.");
        define(settings, EXPIRY_CHECK_INTERVAL, 3_600_000, "How often expired transactional ids are removed.");
        define(settings, MAX_IDS, 100_000, "The most transactional ids that the broker keeps.");
    }

    private static void define(ConfigDef settings, String name, int value, String doc) {
        settings.define(name, ConfigDef.Type.INT, value, ConfigDef.Range.atLeast(1), ConfigDef.Importance.LOW, doc);
    }

    static TransactionsConfig of(ToIntFunction<String> values) {
        return new TransactionsConfig(
                values.applyAsInt(MAX_TIMEOUT),
                values.applyAsInt(ID_EXPIRY),
                values.applyAsInt(EXPIRY_CHECK_INTERVAL),
                values.applyAsInt(MAX_IDS));
    }
}
