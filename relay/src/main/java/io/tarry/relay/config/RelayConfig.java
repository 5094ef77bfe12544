package io.tarry.relay.config;

import static java.util.Objects.requireNonNull;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import io.tarry.broker.config.RelayRoute;
import io.tarry.broker.topic.TopicNames;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a relay that is turned on.
 *
 * @param inboxTopic empty if the relay only forwards
 * @param name starts the names of the relay's groups and transactional ids on Kafka
 * @param clientSettings the TLS and SASL settings, under the names that Kafka's clients use
 */
public record RelayConfig(
        List<String> bootstrapServers,
        Pattern allowedTargets,
        String inboxTopic,
        String deadLetterTopic,
        String name,
        long cancelMarginMs,
        RelayRoute.Partitioner partitioner,
        CompressionType compression,
        Map<String, Object> clientSettings) {

    public static final String BOOTSTRAP_SERVERS = "relay.bootstrap.servers";
    public static final String NAME = "relay.name";

    static final String PREFIX = "relay.";

    private static final String TOPICS = "relay.topics";
    private static final String INBOX = "relay.inbox.topic";
    private static final String DEAD_LETTERS = "relay.dead.letter.topic";
    private static final String CANCEL_MARGIN = "relay.inbox.cancel.margin.ms";
    private static final String COMPRESSION = "relay.compression.type";

    public static ConfigDef definition() {
        var definition = new ConfigDef()
                .define(
                        BOOTSTRAP_SERVERS,
                        ConfigDef.Type.LIST,
                        "",
                        RelayConfig::checkServers,
                        Importance.HIGH,
                        "The Kafka cluster that the relay serves, as host:port pairs. Setting this turns the relay on.")
                .define(
                        TOPICS,
                        ConfigDef.Type.STRING,
                        "",
                        (name, value) -> toPattern(String.valueOf(value)),
                        Importance.HIGH,
                        "A regular expression for the topics on Kafka that the relay may write to. The relay requires it.")
                .define(
                        INBOX,
                        ConfigDef.Type.STRING,
                        "tarry-inbox",
                        (name, value) -> checkName(name, value, /* mayBeEmpty= */ true),
                        Importance.MEDIUM,
                        "The topic on Kafka from which the relay takes records. If it is empty, the relay only forwards.")
                .define(
                        DEAD_LETTERS,
                        ConfigDef.Type.STRING,
                        "tarry-dead-letters",
                        (name, value) -> checkName(name, value, /* mayBeEmpty= */ false),
                        Importance.MEDIUM,
                        "The topic on Kafka for the records that the relay cannot deliver.")
                .define(
                        NAME,
                        ConfigDef.Type.STRING,
                        "tarry-relay",
                        (name, value) -> checkName(name, value, /* mayBeEmpty= */ false),
                        Importance.MEDIUM,
                        "The start of the relay's group and transactional ids on Kafka. Each Tarry cluster on one Kafka needs its own.")
                .define(
                        CANCEL_MARGIN,
                        ConfigDef.Type.LONG,
                        2000,
                        ConfigDef.Range.between(1000, Duration.ofDays(1).toMillis()),
                        Importance.LOW,
                        "A cancel wins if it reached the inbox this long before the due time. Records wait while the relay is further behind the inbox than this.")
                .define(
                        RelayRoute.PARTITIONER,
                        ConfigDef.Type.STRING,
                        "java",
                        ConfigDef.CaseInsensitiveValidString.in("java", "librdkafka", "same"),
                        Importance.MEDIUM,
                        "How the relay chooses a partition on Kafka: by key as java or librdkafka does, or the same number as in Tarry.")
                .define(
                        COMPRESSION,
                        ConfigDef.Type.STRING,
                        "none",
                        ConfigDef.CaseInsensitiveValidString.in(Utils.enumOptions(CompressionType.class)),
                        Importance.LOW,
                        "How the relay compresses what it forwards: none, gzip, snappy, lz4 or zstd.");
        ClientSecurity.defineIn(definition);
        return definition;
    }

    /**
     * Returns empty if the relay is off.
     *
     * @throws ConfigException if a setting is wrong
     */
    public static Optional<RelayConfig> of(Map<String, String> settings) {
        if (settings.keySet().stream().noneMatch(name -> name.startsWith(PREFIX))) {
            return Optional.empty();
        }
        var values = new AbstractConfig(definition(), settings, Map.of(), /* doLog= */ false);
        if (values.getList(BOOTSTRAP_SERVERS).isEmpty()) {
            if (!settings.containsKey(BOOTSTRAP_SERVERS)) {
                throw new ConfigException("There are relay settings, but no " + BOOTSTRAP_SERVERS
                        + ". Name the Kafka cluster there, or set it to nothing to keep the relay off.");
            }
            return Optional.empty();
        }
        if (values.getString(TOPICS).isEmpty()) {
            throw new ConfigException("The relay needs " + TOPICS
                    + ", a pattern for the topics on Kafka that it may write to, such as 'orders|reminders.*'.");
        }
        if (values.getString(INBOX).equals(values.getString(DEAD_LETTERS))) {
            throw new ConfigException(INBOX + " and " + DEAD_LETTERS + " must name different topics.");
        }
        return Optional.of(new RelayConfig(
                values.getList(BOOTSTRAP_SERVERS),
                toPattern(values.getString(TOPICS)),
                values.getString(INBOX),
                values.getString(DEAD_LETTERS),
                values.getString(NAME),
                values.getLong(CANCEL_MARGIN),
                RelayRoute.Partitioner.named(values.getString(RelayRoute.PARTITIONER)),
                CompressionType.forName(values.getString(COMPRESSION).toLowerCase(Locale.ROOT)),
                ClientSecurity.settingsOf(settings)));
    }

    public boolean hasInbox() {
        return !inboxTopic.isEmpty();
    }

    /** Returns why records may not be sent to a topic on Kafka, if they may not. The text never quotes an illegal name. */
    public Optional<String> problemWithTarget(String target) {
        if (!TopicNames.isLegal(target)) {
            return Optional.of(
                    "The target is not a topic name. Use up to 249 letters, digits, dots, dashes and underscores.");
        }
        if (TopicNames.isReserved(target) || target.equals(inboxTopic) || target.equals(deadLetterTopic)) {
            return Optional.of("The topic " + target + " is reserved for Kafka or for the relay. Name another target.");
        }
        return allowedTargets.matches(target)
                ? Optional.empty()
                : Optional.of(
                        "The topic %s does not match the regular expression in %s, '%s'. Name another target, or change that setting."
                                .formatted(target, TOPICS, allowedTargets));
    }

    /** Like {@link #problemWithTarget}, for a topic's {@code relay.topic}. That may also name the dead-letter topic. */
    public Optional<String> problemWithRoute(String target) {
        return target.equals(deadLetterTopic) ? Optional.empty() : problemWithTarget(target);
    }

    /** Leaves out the client settings, which hold secrets. */
    @Override
    public String toString() {
        return "the relay to " + String.join(",", bootstrapServers);
    }

    /** A topic name has no spaces or commas, so 'orders, reminders' can only mean either of the two. */
    private static Pattern toPattern(String text) {
        try {
            return Pattern.compile(text.replaceAll("\\s", "").replaceAll(",(?!\\d*})", "|"));
        } catch (PatternSyntaxException e) {
            throw new ConfigException(
                    TOPICS,
                    text,
                    "That is not a regular expression: " + e.getDescription() + ". Write .* for any text.");
        }
    }

    private static void checkServers(String name, @Nullable Object value) {
        for (Object server : (List<?>) requireNonNull(value)) {
            String address = String.valueOf(server);
            if (!Utils.validHostPattern(String.valueOf(Utils.getHost(address)))
                    || !address.matches(".+:\\d{1,5}")
                    || Utils.getPort(address) == null
                    || Utils.getPort(address) > 65_535) {
                throw new ConfigException(name, value, "Give each broker as host:port, with commas between them.");
            }
        }
    }

    private static void checkName(String name, @Nullable Object value, boolean mayBeEmpty) {
        String text = String.valueOf(value);
        if (text.isEmpty() ? !mayBeEmpty : !TopicNames.isLegal(text) || TopicNames.isReserved(text)) {
            throw new ConfigException(
                    name, value, "Use up to 249 letters, digits, dots, dashes and underscores, and no reserved name.");
        }
    }
}
